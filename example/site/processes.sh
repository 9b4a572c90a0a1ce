# shellcheck shell=bash
# Starts, watches and stops the servers of the script `run`. Each has a log in the folder $work.
: "${work:?}"
names=()
pids=()

# start NAME COMMAND...
start() {
	local log=$work/$1.log
	names+=("$1")
	shift
	touch "$log"
	# In a process group of its own, a server misses the terminal's Ctrl-C, so stop_all decides the order.
	set -m
	"$@" </dev/null >>"$log" 2>&1 &
	pids+=($!)
	set +m
}

# await NAME TEXT waits until a server has logged the text.
await() {
	until grep -q "$2" "$work/$1.log"; do
		exit_if_any_stopped
		sleep 0.1
	done
}

# address_of NAME
address_of() {
	await "$1" 'Listening on'
	sed -n 's/^Listening on \([^ ]*\).*/\1/p' "$work/$1.log"
}

wait_for_failure() {
	while sleep 0.5; do exit_if_any_stopped; done
}

exit_if_any_stopped() {
	local i log
	for i in "${!pids[@]}"; do
		kill -0 "${pids[i]}" 2>/dev/null && continue
		log=$work/${names[i]}.log
		if grep -q 'address already in use' "$log"; then
			echo "The port is in use. Choose another, for example: make example PORT=8300" >&2
		else
			echo "${names[i]} has stopped. Its log ends:" >&2
			tail "$log" >&2
		fi
		exit 1
	done
}

# stop_all stops the last server first, and lets no second Ctrl-C cut that short.
stop_all() {
	local i signal
	trap '' INT TERM HUP
	for ((i = ${#pids[@]} - 1; i >= 0; i--)); do
		signal=TERM
		# After TERM, PostgreSQL would wait for every psql to quit.
		[[ ${names[i]} != postgres ]] || signal=INT
		kill -s "$signal" "${pids[i]}" 2>/dev/null || true
		wait "${pids[i]}" 2>/dev/null || true
	done
}
