//! What a static program with a memory budget must tell the GNU C library. Elsewhere these do nothing.

#![allow(unsafe_code)]

#[cfg(target_env = "gnu")]
mod glibc {
    use std::ffi::{c_char, c_int};

    pub const MMAP_THRESHOLD: c_int = -3;

    unsafe extern "C" {
        pub safe fn malloc_trim(pad: usize) -> c_int;
        pub safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        pub fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
}

/// Call it before any thread starts.
pub fn prepare() {
    #[cfg(target_env = "gnu")]
    {
        // Only these two are built in. Any other would be loaded from the robot's own, different, C library.
        // SAFETY: both are C strings that last, and no look-up is under way.
        unsafe { glibc::__nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
        // By default this grows, and the buffers of one clip are then kept for good.
        glibc::mallopt(glibc::MMAP_THRESHOLD, 1 << 20);
    }
}

/// Gives back what fitting a baseline took, before the ring fills.
pub fn release_memory() {
    #[cfg(target_env = "gnu")]
    glibc::malloc_trim(0);
}
