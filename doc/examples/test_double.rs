//! liborrery as the test double of a Rust runtime: a fault on demand, and a check for leaks.
//!
//!     rustc --edition 2021 test_double.rs -L "$(pkg-config --variable=libdir orrery)"
//!
//! It needs no crate and no generator: these few declarations are all of orrery.h that it uses.

use std::ffi::CStr;
use std::os::raw::{c_char, c_int, c_void};
use std::{mem, ptr};

const OK: c_int = 0;
const OOM: c_int = 2;
const HAZARD: c_int = 24;
const AT_ALLOC: c_int = 0;

#[repr(C)]
struct Options {
    size: usize,
    device: *const c_char,
    settings: *const c_char,
    database: *const c_char,
    strict: bool,
    ignore_races: bool,
}

#[repr(C)]
struct Error {
    size: usize,
    kind: c_int,
    retryable: bool,
    has_native_code: bool,
    native_code: i64,
    code: *const c_char,
    message: *const c_char,
    detail: *const c_char,
    device: *const c_char,
    request: u64,
    requested_bytes: u64,
    available_bytes: u64,
    causes: *const c_void,
    cause_count: usize,
}

#[repr(C)]
#[derive(Default)]
struct BufferInfo {
    size: usize,
    bytes: u64,
    name: usize,
    alignment: u64,
    element_type: c_int,
    usage: c_int,
    device: u32,
    one_type: bool,
    unmappable: bool,
    host_only: bool,
}

#[repr(C)]
#[derive(Clone, Copy, Default)]
struct Buffer {
    id: u64,
    owner: u64,
}

#[link(name = "orrery")]
extern "C" {
    fn orr_create(options: *const Options, out_sim: *mut *mut c_void) -> c_int;
    fn orr_shutdown(sim: *mut c_void) -> c_int;
    fn orr_destroy(sim: *mut c_void);
    fn orr_last_error(sim: *mut c_void) -> *const Error;
    fn orr_alloc(sim: *mut c_void, request: *const BufferInfo, out_buffer: *mut Buffer) -> c_int;
    fn orr_free(sim: *mut c_void, buffer: Buffer) -> c_int;
    fn orr_inject(sim: *mut c_void, at: c_int, error: *const Error) -> c_int;
}

/// An error's kind and message.
type Failure = (c_int, String);

struct FakeDevice(*mut c_void);

// SAFETY, for every block below: the simulator lives as long as `self`, each pointer is to a live
// local, and zero is the default of every field of the library's structs.
impl FakeDevice {
    fn new() -> Result<Self, Failure> {
        let mut device = Self(ptr::null_mut());
        let options = Options {
            strict: true,
            ..unsafe { mem::zeroed() }
        };
        let status = unsafe { orr_create(&options, &mut device.0) };
        device.check(status).map(|()| device)
    }

    fn check(&self, status: c_int) -> Result<(), Failure> {
        if status == OK {
            return Ok(());
        }
        let message = unsafe { CStr::from_ptr((*orr_last_error(self.0)).message) };
        Err((status, message.to_string_lossy().into_owned()))
    }

    fn alloc(&self, bytes: u64) -> Result<Buffer, Failure> {
        let mut buffer = Buffer::default();
        let request = BufferInfo {
            bytes,
            ..Default::default()
        };
        self.check(unsafe { orr_alloc(self.0, &request, &mut buffer) })
            .map(|()| buffer)
    }

    fn free(&self, buffer: Buffer) -> Result<(), Failure> {
        self.check(unsafe { orr_free(self.0, buffer) })
    }

    fn fail_next_alloc(&self) -> Result<(), Failure> {
        let fault = Error {
            kind: OOM,
            ..unsafe { mem::zeroed() }
        };
        self.check(unsafe { orr_inject(self.0, AT_ALLOC, &fault) })
    }

    fn shut_down(self) -> Result<(), Failure> {
        self.check(unsafe { orr_shutdown(self.0) })
    }
}

impl Drop for FakeDevice {
    fn drop(&mut self) {
        unsafe { orr_destroy(self.0) }
    }
}

/// The code under test: moves a cache to a larger buffer. If that fails, the old one is leaked.
fn grow_carelessly(device: &FakeDevice, old: Buffer) -> Result<Buffer, Failure> {
    let new = device.alloc(2048)?;
    device.free(old).map(|()| new)
}

/// The same, mended.
fn grow(device: &FakeDevice, old: Buffer) -> Result<Buffer, Failure> {
    let new = device.alloc(2048);
    device.free(old).and(new)
}

fn run_out_of_memory(
    grow: fn(&FakeDevice, Buffer) -> Result<Buffer, Failure>,
) -> Result<(), Failure> {
    let device = FakeDevice::new()?;
    let cache = device.alloc(1024)?;
    device.fail_next_alloc()?;
    assert!(matches!(grow(&device, cache), Err((OOM, _))));
    device.shut_down()
}

fn main() {
    assert_eq!(run_out_of_memory(grow), Ok(()));
    let (kind, message) = run_out_of_memory(grow_carelessly).unwrap_err();
    assert_eq!(kind, HAZARD);
    println!("{message}");
}
