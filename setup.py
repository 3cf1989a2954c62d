"""The pip route: run the CMake build on the ROS wheels, and pack what it generates.

colcon does not read this file. Where the ROS wheels do not exist, the package is pure Python.
"""

import os
import platform
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

NAME = "affordance_ros"
CMAKE_OPTIONS = (
    "-GNinja",
    "-DBUILD_TESTING=OFF",
    "-DCMAKE_UNITY_BUILD=ON",
    "-DCMAKE_UNITY_BUILD_BATCH_SIZE=0",
    f"-DPython3_EXECUTABLE={sys.executable}",
)


def cmake_install(source: str, build: Path, prefix: Path) -> None:
    # Under build isolation the ROS wheels are in pip's overlay, not in sys.prefix.
    ros = str(Path(distribution("ros-ament-cmake").locate_file("../../..")).resolve())
    env = {**os.environ, "AMENT_PREFIX_PATH": ros, "CMAKE_PREFIX_PATH": ros}
    options = (*CMAKE_OPTIONS, f"-DCMAKE_INSTALL_PREFIX={prefix}")
    subprocess.run(["cmake", "-S", source, "-B", build, *options], env=env, check=True)
    subprocess.run(["cmake", "--build", build, "--target", "install"], env=env, check=True)


class BuildMessages(build_ext):
    def run(self) -> None:
        work = Path(self.build_temp).resolve()
        shutil.rmtree(work, ignore_errors=True)  # an old CMake cache names a deleted overlay
        prefix = work / "prefix"
        cmake_install(".", work / NAME, prefix)
        cmake_install("resource/tf2_msgs", work / "tf2_msgs", prefix)

        site = next(prefix.glob("lib/python*/*-packages"))
        package = Path(NAME) if self.editable_mode else Path(self.build_lib, NAME)
        for generated in ("msg", "srv", "action"):  # so that a deleted message does not linger
            shutil.rmtree(package / generated, ignore_errors=True)
        for pattern in ("*.so", "msg/*.py", "srv/*.py", "action/*.py"):
            for file in (site / NAME).glob(pattern):
                target = package / file.relative_to(site / NAME)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.unlink(missing_ok=True)  # a running node may have the old library mapped
                shutil.copy2(file, target)

        # The rest goes under the environment's prefix, where ROS looks for it by name.
        patterns = ("lib/*.so", f"lib/{NAME}/*", "share/**/*", "lib/python*/*/tf2_msgs/**/*")
        self.distribution.data_files[:] = [
            (str(file.parent.relative_to(prefix)), [str(file)])
            for pattern in patterns
            for file in prefix.glob(pattern)
            if file.is_file() and file.suffix not in (".c", ".pyc")
        ]
        if self.editable_mode:  # setuptools leaves data files out of an editable wheel otherwise
            self.run_command("install_data")

    def get_outputs(self) -> list[str]:
        return []

    def get_output_mapping(self) -> dict[str, str]:
        return {}


if (sys.platform, platform.machine()) == ("linux", "x86_64"):
    setup(
        ext_modules=[Extension(NAME, [])],
        cmdclass={"build_ext": BuildMessages},
        data_files=[(f"share/{NAME}", ["package.xml"])],
    )
else:
    setup()
