//! Gives memory back to the system, since the assistant is idle nearly all of its life.

/// Returns the heap that a burst of work left free.
pub fn trim_heap() {
    // SAFETY: it only releases memory that the allocator holds as free.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// Drops the pages of some of the binary's constant data. They are read from its file again if they are needed.
pub fn page_out(constant: &'static [u8]) {
    // Every page size in use divides this one.
    const PAGE: usize = 64 << 10;
    let whole = constant.get(constant.as_ptr().align_offset(PAGE)..).unwrap_or_default();
    // SAFETY: these are whole pages of read-only data that is backed by the binary, so they keep their contents.
    unsafe { libc::madvise(whole.as_ptr().cast_mut().cast(), whole.len() / PAGE * PAGE, libc::MADV_DONTNEED) };
}
