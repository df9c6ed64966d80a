//! Tunes glibc's allocator, which Z3 uses too, for processes that live for milliseconds.
//!
//! A Z3 context fills 17 MB of hash tables. Faulting that in 4 KB at a time takes half of a small
//! run; in huge pages it takes a tenth as long.

/// Lets heaps grow in large steps, instead of by a system call for every page.
pub(super) fn grow_in_large_steps() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set thresholds, and are called before a second thread exists.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, 4 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 64 << 20);
    }
}

/// Asks for huge pages under what this process allocates next, on whichever thread.
pub(super) fn prefer_huge_pages() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        const HUGE_PAGE: usize = 2 << 20;
        grow_in_large_steps();
        // The block is too small to get a mapping of its own, so the heap keeps it once it is freed.
        let mut block = Vec::<u8>::with_capacity(15 * HUGE_PAGE);
        let skipped = block.as_ptr().align_offset(HUGE_PAGE);
        let aligned = &mut block.spare_capacity_mut()[skipped..];
        // SAFETY: the range is ours, and the advice does not change what it holds.
        unsafe {
            libc::mallopt(libc::M_ARENA_MAX, 1);
            libc::madvise(aligned.as_mut_ptr().cast(), aligned.len(), libc::MADV_HUGEPAGE);
        }
    }
}
