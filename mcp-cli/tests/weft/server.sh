# A legacy server with one tool, `run`. It notes its process id in `pids` and each call in `calls`, and answers with
# the file `result`. With no such file it never answers, and with `stubborn` it outlives its input and SIGTERM.
echo $$ >> pids
[ -e stubborn ] && trap '' TERM
while IFS= read -r line; do
    id=${line#*\"id\":}
    id=${id%%[,\}]*}
    case $line in
    *'"initialize"'*) answer='"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}' ;;
    *'"tools/list"'*)
        answer='"result":{"tools":[{"name":"run","description":"\u001b[31mred","inputSchema":{"type":"object"},'
        answer=$answer'"outputSchema":{"type":"object","required":["sum"]}}]}' ;;
    *'"tools/call"'*)
        printf '%s\n' "$line" >> calls
        [ -e result ] || continue
        answer='"result":'$(cat result) ;;
    *'"notifications/'*) continue ;;
    *) answer='"error":{"code":-32601,"message":"Method not found"}' ;;
    esac
    printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
done
[ -e stubborn ] && exec sleep 120
