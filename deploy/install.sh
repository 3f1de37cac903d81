#!/bin/bash
# Usage: sudo deploy/install.sh [VENUE] [--node NAME] [--broker URL] [--login USER]
#
# Installs or upgrades Tocsin from this checkout and, given a venue file, runs it at every boot.
#
#   --node NAME    this board is that node of the venue, not its referee
#   --broker URL   use this broker, such as mqtt://vault-pi.local:1883, and set none up here
#   --login USER   the login at that broker; it asks for the password
set -euo pipefail
umask 022

if [[ " $* " =~ \ (-h|--help)\  ]]; then
    sed -n '2,/^set /s/^# \?//p' "$0"
    exit
fi

deploy=$(dirname "$(realpath "$0")")
checkout=$(dirname "$deploy")
# shellcheck source=deploy/common.sh
. "$deploy/common.sh"
python=${PYTHON:-/usr/bin/python3}

install_packages() {
    local package wanted=(python3-venv libportaudio2 libsndfile1) missing=()
    for package in "${wanted[@]}"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>&1) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    system apt-get update
    system apt-get install --yes --no-install-recommends "${missing[@]}"
}

# An environment is named for what goes into it, so that a run with nothing new needs no network.
fingerprint() {
    cd "$checkout"
    {
        "$python" --version
        find pyproject.toml emulator firmware_bridge config -name __pycache__ -prune -o -type f -print0 |
            LC_ALL=C sort -z | xargs -0 sha256sum
    } | sha256sum | cut -c 1-12
}

# Beside the one in use, which stays as it is if this fails.
build() {
    echo "Building $environment. On a small board this takes some minutes."
    rm -rf "$environment"
    trap 'rm -rf "$environment"' EXIT
    "$python" -m venv "$environment"
    "$environment/bin/pip" install --quiet --prefer-binary --no-cache-dir "${checkout}[pi]" ||
        fail "pip could not install Tocsin, so nothing was changed. Check the network and the date."
    sync --file-system "$environment"
    touch "$environment/complete"
    trap - EXIT
}

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' ||
    fail "Tocsin needs Python 3.11 or later, as in Raspberry Pi OS Bookworm and Trixie."
environment=$root/opt/tocsin/$(fingerprint)
install_packages
[[ -e $environment/complete ]] || build
PYTHONPATH=$deploy exec "$environment/bin/python" -B -P -m installer "$environment" "$@"
