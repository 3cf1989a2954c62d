cmake_minimum_required(VERSION 3.21)
project(affordance_ros C CXX)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
find_package(sensor_msgs REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
  msg/*.msg srv/*.srv action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces}
  DEPENDENCIES geometry_msgs sensor_msgs std_msgs)
include(resource/ros_wheels.cmake)

# One script serves every node: it starts the one that it is named after.
foreach(node all affordance room interactions orientation)
  install(PROGRAMS scripts/node DESTINATION lib/${PROJECT_NAME} RENAME ${node})
endforeach()
install(PROGRAMS scripts/affordance DESTINATION bin)
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME})

if(BUILD_TESTING)
  find_package(ament_cmake_pytest REQUIRED)
  # Like the nodes, the tests take the PATH's Python, which has the libraries.
  ament_add_pytest_test(pytest test PYTHON_EXECUTABLE python3 TIMEOUT 1800)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()

# The message generator has already called ament_python_install_package, and before Lyrical a second
# call would clash, so the sources are copied into its folder. They must come last: from Lyrical on,
# ament_package() installs the generated files, with an empty __init__.py. What an editable pip
# install generated is left out. Result bags embed the message definitions, so those come along.
set(python_folder ${PYTHON_INSTALL_DIR}/${PROJECT_NAME})
install(DIRECTORY ${PROJECT_NAME}/ DESTINATION ${python_folder}
  PATTERN "__pycache__" EXCLUDE PATTERN "*.pyc" EXCLUDE PATTERN "*.so" EXCLUDE
  PATTERN "msg" EXCLUDE PATTERN "srv" EXCLUDE PATTERN "msg/*" EXCLUDE PATTERN "srv/*" EXCLUDE
  PATTERN "action" EXCLUDE PATTERN "action/*" EXCLUDE)
install(DIRECTORY msg DESTINATION ${python_folder}/data)
