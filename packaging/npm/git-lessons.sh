#!/bin/sh
# What hooks run: it reaches the binary without starting node. Hooks that teams have committed name
# this file, so it must stay where it is.

# Succeeds, and sets `binary`, if a pattern has matched just one.
is_alone() {
	binary=$1
	[ $# = 1 ] && [ -x "$binary" ]
}

package=${0%/*}/..
if is_alone "$package"/node_modules/@git-lessons/*/bin/* || is_alone "$package"/../@git-lessons/*/bin/*; then
	exec "$binary" "$@"
fi
# With several platforms' packages, or none, node can tell which is wanted.
exec node "$package/bin/git-lessons.js" "$@"
