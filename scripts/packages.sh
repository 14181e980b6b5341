# shellcheck shell=bash disable=SC2034
# The Debian packages that each job needs, and how to install them.

build_packages=(
	autoconf automake gcc libc6-dev make pkg-config
	libexpat1-dev libinih-dev nettle-dev
	libcurl4-openssl-dev libdeflate-dev libdwarf-dev libelf-dev libiberty-dev liblzma-dev
	libmicrohttpd-dev libmspack-dev libpcre2-dev libxxhash-dev libzip-dev libzstd-dev zlib1g-dev
	libyajl-dev libzydis-dev libcapstone-dev
)

if grep -qs '^ID=ubuntu' /etc/os-release; then
	perf_packages=("linux-tools-$(uname -r)")
else
	perf_packages=(linux-perf)
fi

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
	patchelf
	python3-pytest
	python3-pytest-xdist
	strace
	xz-utils
	zstd
)

# Tests that need these are skipped where they cannot be installed.
optional_test_packages=(
	chromium
	chromium-driver
	debuginfod
	firefox-esr
	fonts-dejavu-core
	default-jdk-headless
	gcc-aarch64-linux-gnu
	gdc
	libc6-dbg
	libc6-dev-arm64-cross
	musl-tools
	mold
	nasm
	nodejs
	python3-dbg
	python3-distributed
	python3-jsonschema
	python3-selenium
	qemu-user
	rustc
	zsh
	"${perf_packages[@]}"
)

bench_packages=(binutils g++ python3 time)
# Rows that need these are left out where they cannot be installed.
optional_bench_packages=(
	default-jdk-headless git libc6-dbg librbd1-dbg llvm llvm-22 nodejs python3-dbg rustc zstd "${perf_packages[@]}"
)

# nginx is kept off users' machines, where installing it would start a web server.
ci_packages=(
	build-essential ccache clang-format clang-tidy debhelper flake8 git libclang-rt-dev mandoc mypy
	nginx-light shellcheck
)

# For CI and benchmarks alone. Each of conda-forge's goes in $SYMFOLD_TOOLS/NAME, and
# npm's in $SYMFOLD_TOOLS/npm.
conda_packages=(dotnet-sdk geckodriver go libdwarf-dev nodejs=24 py-spy python=3.13.0 samply=0.13.1 seaweedfs)
conda_bench_packages=(dotnet-sdk samply)
npm_packages=(
	@firefox-devtools/profiler-cli@0.10.0
	@eslint/js@9.39.5 eslint@9.39.5 globals@17.15.1 speedscope@1.25.0 stylelint@16.26.1
	stylelint-config-recommended@14.0.1 typescript@5.9.3
)
export SYMFOLD_TOOLS=${SYMFOLD_TOOLS:-$PWD/build/tools}

as_root() {
	if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

# Prints those of the packages that are not installed.
missing_packages() {
	local package
	for package; do
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
			echo "$package"
	done
}

update_lists() {
	[[ -n ${lists_updated:-} ]] || as_root apt-get update -qq
	lists_updated=yes
}

# install_packages PACKAGE...: installs those that are missing, or else lists them.
install_packages() {
	if ! command -v apt-get >/dev/null; then
		echo "This is not Debian or Ubuntu. Install your system's packages for: $*" >&2
		return 0
	fi
	local missing
	mapfile -t missing < <(missing_packages "$@")
	((${#missing[@]})) || return 0
	echo "Installing ${missing[*]}" >&2
	update_lists
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Likewise, but goes on without those that this system does not offer.
install_available_packages() {
	local package available=("$@")
	if command -v apt-get >/dev/null && [[ -n $(missing_packages "$@") ]]; then
		update_lists || return 0
		available=()
		for package; do
			[[ $(LC_ALL=C apt-cache policy "$package") == *"Candidate: "[0-9]* ]] &&
				available+=("$package")
		done
	fi
	install_packages "${available[@]}" || echo "Going on without them." >&2
}

# install_conda_packages PACKAGE[=VERSION]...: needs micromamba.
install_conda_packages() {
	local package
	for package; do
		[[ -d $SYMFOLD_TOOLS/${package%%=*}/conda-meta ]] ||
			micromamba create -q -y -p "$SYMFOLD_TOOLS/${package%%=*}" -c conda-forge "$package"
	done
}

install_tools() {
	install_conda_packages "${conda_packages[@]}"
	command -v npm >/dev/null || install_packages npm
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$SYMFOLD_TOOLS/npm" \
		"${npm_packages[@]}"
}
