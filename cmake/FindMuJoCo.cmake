# Finds MuJoCo and defines the target MuJoCo::MuJoCo.
#
# MUJOCO_ROOT may be an unpacked release, an installation prefix, or the `mujoco` folder of the
# Python package. Without it, the system's prefixes and then Python's package are tried.

set(MUJOCO_ROOT "$ENV{MUJOCO_ROOT}" CACHE PATH "Folder that holds MuJoCo's include/ and library")

if(MUJOCO_ROOT)
  get_filename_component(mujoco_roots "${MUJOCO_ROOT}" ABSOLUTE BASE_DIR "${CMAKE_SOURCE_DIR}")
else()
  execute_process(
    COMMAND python3 -c
            "import importlib.util as u; print(u.find_spec('mujoco').submodule_search_locations[0])"
    OUTPUT_VARIABLE mujoco_package OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(mujoco_roots ${CMAKE_PREFIX_PATH} $ENV{CONDA_PREFIX} ${CMAKE_SYSTEM_PREFIX_PATH}
                   ${mujoco_package})
endif()

# The Python package has only a versioned library, which find_library does not see.
foreach(root IN LISTS mujoco_roots)
  file(GLOB libraries "${root}/libmujoco.so*" "${root}/lib*/libmujoco.so*"
       "${root}/lib/${CMAKE_LIBRARY_ARCHITECTURE}/libmujoco.so*")
  if(libraries AND EXISTS "${root}/include/mujoco/mujoco.h")
    list(GET libraries 0 MuJoCo_LIBRARY)
    set(MuJoCo_INCLUDE_DIR "${root}/include")
    break()
  endif()
endforeach()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(
  MuJoCo REQUIRED_VARS MuJoCo_LIBRARY MuJoCo_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "Set -DMUJOCO_ROOT to the folder that holds include/mujoco/mujoco.h.")

if(MuJoCo_FOUND AND NOT TARGET MuJoCo::MuJoCo)
  add_library(MuJoCo::MuJoCo SHARED IMPORTED)
  set_target_properties(MuJoCo::MuJoCo PROPERTIES
    IMPORTED_LOCATION "${MuJoCo_LIBRARY}" INTERFACE_INCLUDE_DIRECTORIES "${MuJoCo_INCLUDE_DIR}")
endif()
