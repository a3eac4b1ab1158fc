//! The NVIDIA cards in sight, asked of the driver itself, so that no libtorch is needed to know.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_uint};
use std::mem::ManuallyDrop;

use anyhow::{Context, Result, ensure};
use libloading::Library;

/// From `CUdevice_attribute` in `cuda.h`.
const CAPABILITY_MAJOR: c_int = 75;
const CAPABILITY_MINOR: c_int = 76;

#[derive(Debug, Clone, PartialEq)]
pub struct Card {
    /// With the driver's CUDA version.
    pub model: String,
    pub capability: (u32, u32),
}

/// The cards that `CUDA_VISIBLE_DEVICES` leaves, in libtorch's order, or why there are none.
pub fn cards() -> Result<Vec<Card>> {
    type Query = unsafe extern "C" fn(*mut c_int) -> c_int;
    type Init = unsafe extern "C" fn(c_uint) -> c_int;
    type Get = unsafe extern "C" fn(*mut c_int, c_int) -> c_int;
    type Name = unsafe extern "C" fn(*mut c_char, c_int, c_int) -> c_int;
    type Attribute = unsafe extern "C" fn(*mut c_int, c_int, c_int) -> c_int;
    let ok = |code: c_int| {
        ensure!(code == 0, "the NVIDIA driver offers no card (CUDA error {code})");
        Ok(())
    };

    // SAFETY: the driver's library is made to be opened at run time.
    let driver = unsafe { Library::new("libcuda.so.1") };
    // It starts threads of its own, so it is never closed.
    let driver = ManuallyDrop::new(driver.ok().context("there is no NVIDIA driver")?);
    // SAFETY: the types are those of `cuda.h`, each pointer is to a live local, and the name's
    // buffer is longer than the length that is passed.
    unsafe {
        let attribute = driver.get::<Attribute>("cuDeviceGetAttribute")?;
        let (mut count, mut version) = (0, 0);
        ok(driver.get::<Init>("cuInit")?(0))?;
        ok(driver.get::<Query>("cuDeviceGetCount")?(&raw mut count))?;
        ok(driver.get::<Query>("cuDriverGetVersion")?(&raw mut version))?;
        ensure!(count > 0, "the NVIDIA driver offers no card");
        let card = |index| {
            let (mut device, mut major, mut minor, mut name) = (0, 0, 0, [0_u8; 256]);
            ok(driver.get::<Get>("cuDeviceGet")?(&raw mut device, index))?;
            ok(driver.get::<Name>("cuDeviceGetName")?(name.as_mut_ptr().cast(), 255, device))?;
            ok(attribute(&raw mut major, CAPABILITY_MAJOR, device))?;
            ok(attribute(&raw mut minor, CAPABILITY_MINOR, device))?;
            let name = CStr::from_bytes_until_nul(&name)?.to_string_lossy();
            Ok(Card {
                model: format!("{name}, CUDA {}.{}", version / 1000, version % 1000 / 10),
                capability: (major as u32, minor as u32),
            })
        };
        (0..count).map(card).collect()
    }
}
