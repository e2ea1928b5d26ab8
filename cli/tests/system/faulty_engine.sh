#!/bin/bash
# Usage: faulty_engine.sh crash|hang|illegal|slow STOCKFISH
# Stockfish, but for a fault at the third move of its first game. The file `faulted` marks that as done.
moves=0
exec 3>&1
while read -r line; do
    if [[ $line == go* && ! -e faulted ]] && ((++moves == 3)); then
        touch faulted
        case $1 in
            crash) kill -KILL 0 ;;
            hang) continue ;;
            illegal) echo "bestmove a1a1" >&3 && continue ;;
            slow) sleep 4 ;;
        esac
    fi
    echo "$line"
done | "$2"
