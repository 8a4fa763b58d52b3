# A toolchain file for 64-bit Arm, with Debian's cross-compilers. Tests run under qemu-user.
# The variable ARM_ROOT names a folder in which the libraries' arm64 packages are unpacked.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

set(arm_libraries $ENV{ARM_ROOT}/usr/lib/aarch64-linux-gnu)
set(CMAKE_FIND_ROOT_PATH $ENV{ARM_ROOT})
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES $ENV{ARM_ROOT}/usr/include/aarch64-linux-gnu)
set(ENV{PKG_CONFIG_SYSROOT_DIR} $ENV{ARM_ROOT})
set(ENV{PKG_CONFIG_LIBDIR} ${arm_libraries}/pkgconfig)
# qemu's default processor has pointer authentication and SVE, which it emulates slowly.
set(CMAKE_CROSSCOMPILING_EMULATOR
  qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=${arm_libraries})
