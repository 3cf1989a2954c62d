# The ROS wheels on PyPI export include folders of the machine that built them, which CMake
# refuses. This drops the missing ones, and changes nothing on a distribution's own ROS.
get_directory_property(_targets IMPORTED_TARGETS)
list(FILTER _targets INCLUDE REGEX "__rosidl_generator_py$")
foreach(_target IN LISTS _targets)
  get_target_property(_folders ${_target} INTERFACE_INCLUDE_DIRECTORIES)
  set(_present "")
  foreach(_folder IN LISTS _folders)
    if(EXISTS "${_folder}")
      list(APPEND _present "${_folder}")
    endif()
  endforeach()
  set_target_properties(${_target} PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${_present}")
endforeach()

# setup.py asks for a unity build, which is several times quicker. These sources cannot be joined.
set_target_properties(${PROJECT_NAME}__rosidl_generator_c
  ${PROJECT_NAME}__rosidl_typesupport_introspection_cpp PROPERTIES UNITY_BUILD OFF)
