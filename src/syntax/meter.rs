//! Counts the memory that tree-sitter asks for.
//!
//! A syntax tree takes from 20 to 2,000 times the size of its source, so no limit on the source
//! bounds it. The count is the same on every run, unlike a limit on time.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Once;

use tree_sitter::{Allocator, Parser};

thread_local!(static ASKED: Cell<usize> = const { Cell::new(0) });

unsafe extern "C" {
    safe fn malloc(size: usize) -> *mut c_void;
    safe fn calloc(count: usize, size: usize) -> *mut c_void;
    fn realloc(block: *mut c_void, size: usize) -> *mut c_void;
    fn free(block: *mut c_void);
}

/// Every parser is made here, so that the counting starts before the first.
pub(super) fn parser() -> Parser {
    static START: Once = Once::new();
    let counting = Allocator { malloc: new, calloc: zeroed, realloc: resized, free };
    // SAFETY: these are the C library's own functions, which tree-sitter uses by default, and no
    // thread has a parser until this has returned.
    START.call_once(|| unsafe { tree_sitter::set_allocator(Some(counting)) });
    Parser::new()
}

/// How many bytes this thread's parsers have asked for, freed since or not.
#[cfg(feature = "symbols")]
pub(super) fn asked() -> usize {
    ASKED.get()
}

fn counted(block: *mut c_void, size: usize) -> *mut c_void {
    if block.is_null() && size > 0 {
        std::alloc::handle_alloc_error(std::alloc::Layout::new::<u8>());
    }
    ASKED.set(ASKED.get().wrapping_add(size));
    block
}

extern "C" fn new(size: usize) -> *mut c_void {
    counted(malloc(size), size)
}

extern "C" fn zeroed(count: usize, size: usize) -> *mut c_void {
    counted(calloc(count, size), count.saturating_mul(size))
}

unsafe extern "C" fn resized(block: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: tree-sitter passes only blocks that these functions gave it.
    counted(unsafe { realloc(block, size) }, size)
}
