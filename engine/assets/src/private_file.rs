//! Creates a file that other users cannot read at any time, whatever its folder allows.

use std::fs::File;
use std::io;
use std::path::Path;

/// Creates a new file for writing, with mode 600.
#[cfg(unix)]
pub fn create(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;

    File::options().write(true).create_new(true).mode(0o600).open(path)
}

/// Creates a new file for writing, which only its owner, the administrators and the system can open.
#[cfg(windows)]
#[allow(unsafe_code)]
pub fn create(path: &Path) -> io::Result<File> {
    use std::os::windows::ffi::OsStrExt;
    use std::os::windows::io::FromRawHandle;
    use std::ptr::null_mut;

    use windows_sys::Win32::Foundation::{GENERIC_WRITE, INVALID_HANDLE_VALUE, LocalFree};
    use windows_sys::Win32::Security::Authorization::{
        ConvertStringSecurityDescriptorToSecurityDescriptorW as parse_descriptor, SDDL_REVISION_1,
    };
    use windows_sys::Win32::Security::SECURITY_ATTRIBUTES;
    use windows_sys::Win32::Storage::FileSystem::{
        CREATE_NEW, CreateFileW, FILE_ATTRIBUTE_NORMAL, FILE_SHARE_DELETE, FILE_SHARE_READ,
    };

    // `P` stops the folder's entries from being inherited, and each bracket gives full access to one of the three.
    let access_list = windows_sys::w!("D:P(A;;FA;;;OW)(A;;FA;;;BA)(A;;FA;;;SY)");
    let name: Vec<u16> = path.as_os_str().encode_wide().chain([0]).collect();
    let mut descriptor = null_mut();
    // SAFETY: the text ends in a zero, and the size is an optional output.
    if unsafe { parse_descriptor(access_list, SDDL_REVISION_1, &mut descriptor, null_mut()) } == 0 {
        return Err(io::Error::last_os_error());
    }
    let security = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: descriptor,
        bInheritHandle: 0,
    };
    // The file is renamed while it is still open.
    let sharing = FILE_SHARE_READ | FILE_SHARE_DELETE;
    // SAFETY: `name` ends in a zero, and the descriptor is freed only after the call. Nothing else owns the handle.
    unsafe {
        let flags = FILE_ATTRIBUTE_NORMAL;
        let handle =
            CreateFileW(name.as_ptr(), GENERIC_WRITE, sharing, &security, CREATE_NEW, flags, null_mut());
        let error = io::Error::last_os_error();
        LocalFree(descriptor);
        if handle == INVALID_HANDLE_VALUE { Err(error) } else { Ok(File::from_raw_handle(handle)) }
    }
}
