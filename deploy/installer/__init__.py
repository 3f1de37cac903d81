"""The part of `install.sh` that reads venues. It runs in the environment that the script has built."""
