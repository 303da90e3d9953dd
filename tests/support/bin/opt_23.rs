//! `opt -S` from standard input to standard output, on the LLVM 23 library of rustc, since Debian has no LLVM 23.
//!
//!     opt-23 LIBRARY [-passes=PIPELINE] [LLVM_OPTION...]

#![allow(unsafe_code, reason = "LLVM's C API")]

use std::error::Error;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io::{self, Read, Write};
use std::process::ExitCode;
use std::ptr::{null, null_mut};

type Handle = *mut c_void;
type Text = *const c_char;

/// Calls a function of the C API, with the types written beside the arguments.
macro_rules! call {
    ($library:ident.$name:ident($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {
        // SAFETY: each use repeats the signature in LLVM's `llvm-c` headers.
        unsafe { $library.get::<unsafe extern "C" fn($($type),*) $(-> $result)?>(stringify!($name))?($($argument),*) }
    };
}

fn main() -> ExitCode {
    run_pipeline().map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run_pipeline() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("usage: opt-23 LIBRARY [-passes=PIPELINE] [LLVM_OPTION...]")?;
    // SAFETY: LLVM's initializers only register options. The library is leaked, since it must outlive its objects.
    let llvm = Box::leak(Box::new(unsafe { libloading::Library::new(path)? }));
    let (mut pipeline, mut options) = (CString::from(c"verify"), vec![CString::from(c"opt-23")]);
    for argument in arguments {
        match argument.strip_prefix("-passes=") {
            Some(passes) => pipeline = CString::new(passes)?,
            None => options.push(CString::new(argument)?),
        }
    }
    let options: Vec<Text> = options.iter().map(|option| option.as_ptr()).collect();
    call!(llvm.LLVMParseCommandLineOptions(options.len() as c_int => c_int, options.as_ptr() => *const Text, null() => Text));
    call!(llvm.LLVMInitializeX86TargetInfo());
    call!(llvm.LLVMInitializeX86Target());
    call!(llvm.LLVMInitializeX86TargetMC());

    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let buffer = call!(llvm.LLVMCreateMemoryBufferWithMemoryRangeCopy(
        input.as_ptr() => *const u8, input.len() => usize, c"<stdin>".as_ptr() => Text) -> Handle);
    let context = call!(llvm.LLVMContextCreate() -> Handle);
    let (mut module, mut message): (Handle, Text) = (null_mut(), null());
    let parse_status = call!(llvm.LLVMParseIRInContext(
        context => Handle, buffer => Handle, &mut module => *mut Handle, &mut message => *mut Text) -> c_int);
    check_status(parse_status, message)?;
    verify_module(llvm, module)?;

    let machine = create_target_machine(llvm, module)?;
    let pass_options = call!(llvm.LLVMCreatePassBuilderOptions() -> Handle);
    let error = call!(llvm.LLVMRunPasses(
        module => Handle, pipeline.as_ptr() => Text, machine => Handle, pass_options => Handle) -> Handle);
    if !error.is_null() {
        check_status(1, call!(llvm.LLVMGetErrorMessage(error => Handle) -> Text))?;
    }
    verify_module(llvm, module)?;
    let output = call!(llvm.LLVMPrintModuleToString(module => Handle) -> Text);
    // SAFETY: LLVM returns a NUL-terminated string.
    Ok(io::stdout().write_all(unsafe { CStr::from_ptr(output) }.to_bytes())?)
}

fn verify_module(llvm: &libloading::Library, module: Handle) -> Result<(), Box<dyn Error>> {
    const RETURN_STATUS_ACTION: c_int = 2;
    let mut message: Text = null();
    let status = call!(llvm.LLVMVerifyModule(module => Handle, RETURN_STATUS_ACTION => c_int, &mut message => *mut Text) -> c_int);
    check_status(status, message)
}

/// Null unless the module's triple is x86, the only target that is initialized.
fn create_target_machine(llvm: &libloading::Library, module: Handle) -> Result<Handle, Box<dyn Error>> {
    let triple = call!(llvm.LLVMGetTarget(module => Handle) -> Text);
    let (mut target, mut message): (Handle, Text) = (null_mut(), null());
    if call!(llvm.LLVMGetTargetFromTriple(triple => Text, &mut target => *mut Handle, &mut message => *mut Text) -> c_int)
        != 0
    {
        return Ok(null_mut());
    }
    Ok(call!(llvm.LLVMCreateTargetMachine(
        target => Handle, triple => Text, c"".as_ptr() => Text, c"".as_ptr() => Text, 0 => c_int, 0 => c_int, 0 => c_int) -> Handle))
}

fn check_status(status: c_int, message: Text) -> Result<(), Box<dyn Error>> {
    // SAFETY: a function that fails has set `message` to a NUL-terminated string.
    if status == 0 { Ok(()) } else { Err(unsafe { CStr::from_ptr(message) }.to_string_lossy().into()) }
}
