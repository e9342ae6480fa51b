//! From CUDA source to machine code, through the NVRTC library. It needs no GPU.

use std::ffi::{CStr, CString};

use cudarc::nvrtc::{result, sys};
use rollwave_stencil::{Error, Result};

/// The graph has decided where to fuse, and division and roots must round as IEEE 754 says.
const OPTIONS: [&str; 7] = [
    "--std=c++20",
    "--device-as-default-execution-space",
    "--disable-warnings",
    "--fmad=false",
    "--prec-div=true",
    "--prec-sqrt=true",
    "--ftz=false",
];

/// The library's version and the options, which with a source and an architecture decide what [`compile`] gives.
pub fn version() -> Result<String> {
    // SAFETY: This only loads the library, whose other functions panic if it is missing.
    if !unsafe { sys::is_culib_present() } {
        let remedy = "install the CUDA toolkit, or add the folder that holds it to LD_LIBRARY_PATH";
        return Err(Error::Backend(format!("the NVRTC library (libnvrtc) was not found: {remedy}")));
    }
    let (mut major, mut minor) = (0, 0);
    // SAFETY: Both pointers are to integers.
    unsafe { sys::nvrtcVersion(&mut major, &mut minor) }.result().map_err(failed)?;
    Ok(format!("NVRTC {major}.{minor} {OPTIONS:?}"))
}

/// The cubin of `source` for an architecture such as `sm_90`.
pub fn compile(source: &str, architecture: &str) -> Result<Vec<u8>> {
    version()?;
    let source = CString::new(source).map_err(|error| Error::Backend(error.to_string()))?;
    let architecture = format!("--gpu-architecture={architecture}");
    let program = result::create_program(&source, Some(c"kernel.cu")).map_err(failed)?;
    // SAFETY: The program and its source live until it is destroyed, and the cubin has the size that NVRTC gave.
    unsafe {
        let cubin = result::compile_program(program, &[&OPTIONS[..], &[&architecture]].concat()).and_then(|()| {
            let mut size = 0;
            sys::nvrtcGetCUBINSize(program, &mut size).result()?;
            let mut cubin = vec![0u8; size];
            sys::nvrtcGetCUBIN(program, cubin.as_mut_ptr().cast()).result().map(|()| cubin)
        });
        let log =
            result::get_program_log(program).map(|log| CStr::from_ptr(log.as_ptr()).to_string_lossy().into_owned());
        result::destroy_program(program).map_err(failed)?;
        cubin.map_err(|error| Error::Backend(format!("{}\n{}", failed(error), log.unwrap_or_default())))
    }
}

fn failed(error: result::NvrtcError) -> Error {
    Error::Backend(format!("NVRTC could not compile a kernel: {:?}", error.0))
}
