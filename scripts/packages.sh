# shellcheck shell=bash disable=SC2034
# The Debian packages that each job needs, and how to install them.

build_packages=(
	autoconf automake gcc libc6-dev make pkg-config
	libcurl4-openssl-dev libdeflate-dev libdwarf-dev libelf-dev libiberty-dev liblzma-dev
	libmicrohttpd-dev libmspack-dev libpcre2-dev libxxhash-dev libzip-dev libzstd-dev zlib1g-dev
)

test_packages=(
	binutils
	clang
	dwz
	curl
	g++
	gcab
	iproute2
	libcmocka-dev
	lld
	llvm
	openssl
	python3-pytest
	strace
	xz-utils
	zstd
)

# Tests that need these are skipped where they cannot be installed.
optional_test_packages=(
	chromium
	chromium-driver
	debuginfod
	default-jdk-headless
	gcc-aarch64-linux-gnu
	libc6-dbg
	libc6-dev-arm64-cross
	linux-perf
	nginx-light
	nodejs
	python3-dbg
	python3-distributed
	python3-selenium
	qemu-user
	rustc
)

lint_packages=(ccache clang-format clang-tidy flake8 libclang-rt-dev mypy shellcheck)

# From conda-forge, for CI and benchmarks alone. Each goes in $SYMFOLD_TOOLS/NAME.
conda_packages=(dotnet-sdk go libdwarf seaweedfs)

as_root() {
	if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

# install_packages PACKAGE...: installs those that are missing, or else lists them.
install_packages() {
	if ! command -v apt-get >/dev/null; then
		echo "This is not Debian or Ubuntu. Install your system's packages for: $*" >&2
		return 0
	fi
	local package missing=()
	for package; do
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	echo "Installing ${missing[*]}" >&2
	as_root apt-get update -qq
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}
