//! Traps on demand, after a reminder has been written, to test the shim's limits. Never in a released component.

use std::hint::black_box;

pub fn run(text: &str) {
    match text {
        "drill:trap" => panic!("a drill"),
        "drill:spin" => while black_box(true) {},
        "drill:hog" => loop {
            black_box(vec![1_u8; 1 << 20]).leak();
        },
        _ => {}
    }
}
