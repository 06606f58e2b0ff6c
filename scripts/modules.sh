# For the scripts that hand built modules to the compiler's tools. Source it after common.sh.

# The modules that the reference is about.
libraries=(ListDB ListDBTesting)

# `package` declarations are visible only under the name that SwiftPM gives the package, made from its folder's.
package_name=$(basename "$PWD" | tr -c 'A-Za-z0-9\n' _ | tr A-Z a-z)

# build_libraries: a debug build of them.
build_libraries() {
  local module
  for module in "${libraries[@]}"; do build_debug --target "$module" >&2; done
}

# find_modules PACKAGE BINARIES: sets $search_paths to the flags that find a built package's Swift and C modules.
find_modules() {
  local folder
  search_paths=(-I "$2/Modules")
  for folder in "$1"/Sources/*; do
    if [[ -f $folder/module.modulemap ]]; then
      search_paths+=(-I "$folder")
    elif [[ -d $folder/include ]]; then
      search_paths+=(-I "$folder/include" -I "$2/${folder##*/}.build")
    fi
  done
}
