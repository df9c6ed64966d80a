//! The thread's Z3 context, and the care that calls to the C interface need.

use std::cell::OnceCell;
use std::ffi::CStr;

use hornpipe_logic::Cause;
use z3::Context;
use z3::ast::{Ast, Dynamic};
use z3_sys::{ErrorCode, Z3_ast, Z3_context, Z3_get_error_code, Z3_get_error_msg, Z3_string};

pub(crate) type Result<T> = std::result::Result<T, Cause>;

/// Calls a function of Z3's C interface on a context.
///
/// The other arguments must be live objects of that context, or arrays of the stated length.
macro_rules! z3 {
    ($context:expr, $function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: raw pointers in this crate are borrowed from reference-counted owners that
        // outlive the call, or were returned by the call before. None leaves its thread.
        unsafe { z3_sys::$function($context.raw(), $($argument),*) }
    };
}
pub(crate) use z3;

/// A handle on the context of this thread.
#[derive(Clone)]
pub(crate) struct Z3(Context);

impl Z3 {
    pub(crate) fn get() -> Z3 {
        thread_local!(static CONTEXT: OnceCell<Z3> = const { OnceCell::new() });
        CONTEXT.with(|cell| cell.get_or_init(Z3::create).clone())
    }

    fn create() -> Z3 {
        static SETTINGS: std::sync::Once = std::sync::Once::new();
        SETTINGS.call_once(|| {
            // Otherwise every check installs and removes a signal handler.
            z3::set_global_param("ctrl_c", "false");
            z3::set_global_param("warning", "false");
        });
        Z3(Context::thread_local())
    }

    pub(crate) fn raw(&self) -> Z3_context {
        self.0.get_z3_context()
    }

    /// The error of the last call, if it had one.
    pub(crate) fn status(&self) -> Result<()> {
        // SAFETY: the context is live, and the message is copied before the next call.
        unsafe {
            match Z3_get_error_code(self.raw()) {
                ErrorCode::Ok => Ok(()),
                ErrorCode::MemoutFail => Err(Cause::OutOfMemory),
                code => Err(gave_up(&text(Z3_get_error_msg(self.raw(), code)))),
            }
        }
    }

    /// The result of the last call, which is null on failure.
    pub(crate) fn require<T>(&self, result: Option<T>) -> Result<T> {
        result.ok_or_else(|| self.status().err().unwrap_or_else(|| gave_up("no result")))
    }

    /// Takes a counted reference to the term that the last call returned.
    pub(crate) fn own(&self, ast: Option<Z3_ast>) -> Result<Dynamic> {
        let ast = self.require(ast)?;
        // SAFETY: Z3 keeps its last result alive, and it belongs to this context.
        Ok(unsafe { Dynamic::wrap(&self.0, ast) })
    }
}

pub(crate) fn gave_up(reason: &str) -> Cause {
    Cause::GaveUp(format!("Z3: {}", reason.lines().next().unwrap_or_default()))
}

/// Copies a string that Z3 has just returned.
pub(crate) fn text(string: Z3_string) -> String {
    if string.is_null() {
        return String::new();
    }
    // SAFETY: Z3's strings end in a zero and last until the next call.
    unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned()
}

/// The version of the Z3 library in use.
pub fn version() -> &'static str {
    z3::full_version()
}

/// Makes this thread's context now, and keeps it until the process ends.
///
/// A worker calls this while it waits for its first goal. Nearly all the cost is in the page
/// faults of filling 17 MB of hash tables, so it pays to put the heap on huge pages first.
pub fn warm_up() {
    // Freeing a context takes longer than most goals do.
    std::mem::forget(Z3::get());
}
