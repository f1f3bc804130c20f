# A script: compiles both kernels with NVCC, and writes them as C to IMAGE, with the assembler's
# reports beside it. ARCHITECTURES is a list with commas. With STRICT, a warning is an error.

cmake_minimum_required(VERSION 3.16)
get_filename_component(folder "${IMAGE}" DIRECTORY)
file(MAKE_DIRECTORY "${folder}")

# Machine code runs on the later GPUs of its major version. Others compile the PTX as it loads.
if(ARCHITECTURES)
  string(REPLACE "," ";" architectures "${ARCHITECTURES}")
else()
  execute_process(COMMAND "${NVCC}" --list-gpu-code OUTPUT_VARIABLE known)
  foreach(architecture 80 90 100 120)
    if(known MATCHES "sm_${architecture}")
      list(APPEND architectures ${architecture})
    endif()
  endforeach()
endif()
list(GET architectures 0 oldest)
set(targets "-gencode=arch=compute_${oldest},code=compute_${oldest}")

# Each is assembled from its own PTX: from sm_80's, sm_120 spills registers.
foreach(architecture ${architectures})
  list(APPEND targets "-gencode=arch=compute_${architecture},code=sm_${architecture}")
endforeach()

# The arithmetic must be the CPU's. Warning 2361 is of conversions that C allows in an initializer.
set(flags -std=c++20 --fmad=false --ftz=false --prec-div=true --prec-sqrt=true -diag-suppress=2361)
if(STRICT)
  list(APPEND flags --Werror=all-warnings)
endif()

set(text "#include \"vbd/device/image.h\"\n")
foreach(kernel Inner Serve)
  string(TOLOWER ${kernel} name)
  execute_process(
    COMMAND "${NVCC}" ${flags} "-I${SOURCE_DIR}" -fatbin -Xfatbin=-compress-all -Xptxas=-v
            --threads=0 ${targets}
            -o "${folder}/${name}.fatbin" "${SOURCE_DIR}/vbd/device/${name}.cu"
    RESULT_VARIABLE failed OUTPUT_VARIABLE report ERROR_VARIABLE report)
  file(WRITE "${folder}/${name}.txt" "${report}")
  if(failed)
    string(REGEX REPLACE "ptxas info +: Function properties[^\n]*\n +0 bytes stack[^\n]*\n" ""
           report "${report}")
    message(FATAL_ERROR "nvcc failed:\n${report}")
  endif()

  # The driver wants the image aligned, so it is written as little-endian words.
  file(READ "${folder}/${name}.fatbin" hex HEX)
  string(REGEX REPLACE "(..)(..)(..)(..)(..)(..)(..)(..)"
         "0x\\8\\7\\6\\5\\4\\3\\2\\1U,\n" words "${hex}0000000000000000")
  string(REGEX REPLACE "\n[0-9a-f]+$" "\n" words "${words}")
  string(APPEND text "const unsigned long long k${kernel}Image[] = {\n${words}};\n")
endforeach()
file(WRITE "${IMAGE}" "${text}")
