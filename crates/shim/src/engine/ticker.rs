//! Advances wasmtime's epoch while a call runs, and sleeps otherwise.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

pub const TICK: Duration = Duration::from_millis(10);

pub struct Ticker {
    calls: Arc<AtomicUsize>,
    thread: Thread,
}

/// The epoch advances while one of these is alive.
pub struct Ticking<'a>(&'a Ticker);

impl Ticker {
    pub fn new(engine: Engine) -> Ticker {
        let calls = Arc::new(AtomicUsize::new(0));
        let running = calls.clone();
        let thread = thread::spawn(move || {
            loop {
                if running.load(Ordering::SeqCst) == 0 {
                    thread::park();
                }
                thread::sleep(TICK);
                engine.increment_epoch();
            }
        });
        Ticker { calls, thread: thread.thread().clone() }
    }

    pub fn start(&self) -> Ticking<'_> {
        self.calls.fetch_add(1, Ordering::SeqCst);
        self.thread.unpark();
        Ticking(self)
    }
}

impl Drop for Ticking<'_> {
    fn drop(&mut self) {
        self.0.calls.fetch_sub(1, Ordering::SeqCst);
    }
}
