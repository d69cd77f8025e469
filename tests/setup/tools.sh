# shellcheck shell=bash
# The programs that each tier of tests/run needs, and installing those that are missing.

# Each line has: the tiers that need it (`every` but quick), a program or file, and where it comes from. Debian's release fixes the versions of
# its packages. What comes from conda-forge goes into the cache, and changes nothing else on the system.
tools=(
    'every initdb debian:postgresql'
    'every faketime debian:faketime'
    'lints cargo-deny conda:cargo-deny=0.19.0'
    'lints shellcheck debian:shellcheck'
    'lints,http,release,console npm debian:npm'
    'lints,http,release buf conda:buf=1.66.0'
    'lints,sdks,http,release,services python3 debian:python3'
    'lints,sdks,http,release /var/lib/dpkg/info/python3-venv.list debian:python3-venv'
    'lints,sdks,release,services javac debian:default-jdk-headless'
    'lints,sdks,release mvn debian:maven'
    'http,services curl debian:curl'
    'http go conda:go-nocgo=1.26.3'
    'release git debian:git'
    'console chromium debian:chromium'
    'console chromedriver debian:chromium-driver'
    'console /usr/lib/chromium/locales/en-GB.pak debian:chromium-l10n'
    'console /usr/share/fonts/truetype/wqy/wqy-microhei.ttc debian:fonts-wqy-microhei'
    'helm promtool debian:prometheus'
    'helm,release helm conda:kubernetes-helm=4.2.0'
    'helm kubectl conda:kubernetes-client=1.34.3'
    'helm kube-apiserver conda:kubernetes-server=1.34.3'
    'helm etcd conda:etcd=3.4.16'
    'release,services pgbouncer debian:pgbouncer'
    'console,services nginx debian:nginx'
    'services openssl debian:openssl'
    'services systemd-analyze debian:systemd'
    'services docker-compose conda:docker-compose=5.5.1'
    'mysql mysqld conda:mysql-server=8.4.2'
    'mysql eatmydata debian:eatmydata'
    'mysql,services mariadbd debian:mariadb-server-core'
    'mysql,services my_print_defaults debian:mariadb-client-core'
    'console,services /usr/lib/python3/dist-packages/aiosmtpd debian:python3-aiosmtpd'
    'services /usr/lib/python3/dist-packages/jsonschema debian:python3-jsonschema'
    'services /usr/share/java/quartz2.jar debian:libquartz2-java'
    'services /usr/share/java/postgresql.jar debian:libpostgresql-jdbc-java'
    'services /usr/share/java/mariadb-java-client.jar debian:libmariadb-java'
    'services /usr/share/java/slf4j-nop.jar debian:libslf4j-java'
    'every,lints c++ debian:g++'
)

# Not under the home folder, which the user that runs PgBouncer for root could not enter.
cache=${HOROLOG_TEST_CACHE:-/var/tmp/horolog-tests-$EUID}

has() { [[ $1 == /* && -e $1 ]] || command -v "$1" >/dev/null; }
is_root() { ((EUID == 0)); }

# Programs are run from the cache, so it must be nobody else's.
open_cache() {
    [[ -e $cache ]] || install --directory --mode 755 "$cache"
    [[ -O $cache && ! -L $cache ]] || { echo "tests/run: $cache is not yours; set HOROLOG_TEST_CACHE" >&2 && exit 1; }
}

# Prints the folder in which a conda-forge package, such as conda:buf=1.66.0, is kept.
conda_prefix() {
    local package=${1#conda:}
    echo "$cache/${package/=/-}"
}

# Distributions keep PostgreSQL's programs and PgBouncer off an ordinary user's PATH.
find_tools() {
    local newest tool source
    newest=$(printf '%s\n' /usr/lib/postgresql/*/bin /usr/pgsql-*/bin | grep -vF '*' | sort -V | tail -n 1) || true
    PATH=$PATH${newest:+:$newest}:/usr/sbin
    [[ -O $cache && ! -L $cache ]] || return 0
    for tool in "${tools[@]}"; do
        source=${tool##* }
        if [[ $source == conda:* ]]; then PATH=$(conda_prefix "$source")/bin:$PATH; fi
    done
}

# Where micromamba can fetch the pinned version of a program, no other version will do.
is_installed() {
    local program=$1 source=$2
    if [[ $source == conda:* ]] && has micromamba; then has "$(conda_prefix "$source")/bin/$program"; else has "$program"; fi
}

# Prints where each tool comes from that these tiers need and that is missing.
missing_for() {
    local tool needed_by program source tier
    for tool in "${tools[@]}"; do
        read -r needed_by program source <<<"$tool"
        for tier in "$@"; do
            if [[ ,$needed_by, == *,$tier,* ]] && ! is_installed "$program" "$source"; then
                echo "$source"
                break
            fi
        done
    done
}

install_from_debian() {
    local elevate=()
    if ! is_root; then
        if [[ -t 0 ]]; then elevate=(sudo); else elevate=(sudo -n); fi
    fi
    has apt-get && "${elevate[@]}" true || return 0
    "${elevate[@]}" apt-get update -qq || true
    "${elevate[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=300 install -qq \
        --no-install-recommends "$@" >/dev/null || true
}

install_from_conda() {
    local package
    for package in "$@"; do
        has micromamba || { echo 'tests/run: micromamba is not on PATH' >&2 && return 0; }
        micromamba create --yes --quiet --prefix "$(conda_prefix "$package")" --channel conda-forge "$package" || true
    done
}

# At a terminal, it asks first.
install_tools_for() {
    local debian conda answer left
    open_cache
    find_tools
    mapfile -t debian < <(missing_for "$@" | sed -n 's/^debian://p')
    mapfile -t conda < <(missing_for "$@" | sed -n 's/^conda://p')
    ((${#debian[@]} + ${#conda[@]})) || return 0

    say 'These tests need more than is installed'
    if ((${#debian[@]})); then echo "With apt-get, as root: ${debian[*]}" >&2; fi
    if ((${#conda[@]})); then echo "With micromamba, into $cache: ${conda[*]}" >&2; fi
    if [[ -t 0 ]]; then
        read -rp 'Install them? [y/N] ' answer
        [[ $answer == [yY]* ]] || { echo 'Nothing was installed. "tests/run quick" needs none of them.' >&2 && exit 1; }
    fi
    if ((${#debian[@]})); then install_from_debian "${debian[@]}"; fi
    install_from_conda "${conda[@]}"

    find_tools
    left=$(missing_for "$@" | paste -sd ' ')
    if [[ -n $left ]]; then
        echo "tests/run: cannot install $left; install them yourself, or run tests/run quick" >&2
        exit 1
    fi
}

renew_pgbouncer() {
    local version folder=$cache/pgbouncer
    version=$(pgbouncer --version | sed -n '1s/.* //p')
    if printf '%s\n' 1.21 "$version" | sort -V -C; then return; fi
    if [[ ! -x $folder/bin/pgbouncer ]]; then
        say "PgBouncer $version is too old for transaction pooling; unpacking Debian 13's into $cache"
        tests/setup/newer-pgbouncer "$folder" ||
            say 'The test of transaction pooling will fail; put PgBouncer 1.21 or later on PATH'
    fi
    PATH=$folder/bin:$PATH
}
