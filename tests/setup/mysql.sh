# shellcheck shell=bash
# The MySQL and the MariaDB that tests/run starts for one run, and removes.

mysql_home=
mysql_processes=()

# Starts a server, and sets the variable to its URL. The user has no right outside its own databases.
start_mysql_server() {
    local program=$1 variable=$2 folder=$mysql_home/$1 password port process
    shift 2
    password=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
    cat >"$folder.sql" <<SQL
CREATE USER IF NOT EXISTS horolog@'127.0.0.1' IDENTIFIED BY '$password';
GRANT ALL ON \`horolog\_%\`.* TO horolog@'127.0.0.1';
CREATE DATABASE IF NOT EXISTS horolog_home;
SQL
    # A zone other than UTC, LATIN1 and a lax mode show up any SQL that depends on the server's defaults.
    local settings=(--no-defaults --datadir="$folder" --tmpdir="$mysql_home" --socket="$folder.sock" --user="$(id -un)"
        --init-file="$folder.sql" --bind-address=127.0.0.1 --skip-name-resolve --max-connections=500
        --default-time-zone=+05:45 --character-set-server=latin1 --sql-mode=NO_BACKSLASH_ESCAPES
        --innodb-buffer-pool-size=512M --innodb-file-per-table=0 "$@")
    for _ in 1 2 3 4 5; do
        port=$((20000 + RANDOM % 10000))
        # Nodes refuse a server that is told not to flush, so it is kept from that without knowing.
        eatmydata "$program" "${settings[@]}" --port="$port" >"$folder.log" 2>&1 &
        process=$!
        while kill -0 "$process" 2>/dev/null; do
            if grep -q 'ready for connections' "$folder.log"; then
                mysql_processes+=("$process")
                export "$variable=mysql://horolog:$password@127.0.0.1:$port/horolog_home"
                return
            fi
            sleep 0.1
        done
    done
    cat "$folder.log" >&2
    exit 1
}

start_mysql() {
    mysql_home=$(mktemp -d "${TMPDIR:-/tmp}/horolog-tests.XXXXXX")
    local log=$mysql_home/install.log
    if ! {
        eatmydata mysqld --no-defaults --initialize-insecure --datadir="$mysql_home/mysqld" --user="$(id -un)" &&
            eatmydata mariadb-install-db --no-defaults --datadir="$mysql_home/mariadbd" --skip-test-db --force
    } >"$log" 2>&1; then
        cat "$log" >&2
        exit 1
    fi
    start_mysql_server mysqld HOROLOG_TEST_MYSQL_URL --mysqlx=OFF --performance-schema=OFF
    start_mysql_server mariadbd HOROLOG_TEST_MARIADB_URL
}

stop_mysql() {
    [[ -n $mysql_home ]] || return 0
    if ((${#mysql_processes[@]})); then
        kill -KILL "${mysql_processes[@]}" || true
        wait "${mysql_processes[@]}" 2>/dev/null || true
    fi
    rm -rf "$mysql_home"
}
