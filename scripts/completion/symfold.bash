# shellcheck shell=bash
# bash completion for symfold. It reads `--help`, so it is never out of date.

_symfold() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local command=("${COMP_WORDS[0]/#\~/$HOME}") help words='' i
	help=$("${command[@]}" --help 2>/dev/null)
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ $help == *$'\nCommands:\n'* ]] || break
		command+=("${COMP_WORDS[i]}")
		help=$("${command[@]}" --help 2>/dev/null)
	done
	# bash splits --name=value into three words.
	[[ $current == = ]] && current=
	[[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}

	if [[ $help == *$'\nCommands:\n'* ]]; then
		words=$(sed -n '/^Commands:/,/^$/s/^  \([a-z-]*\) .*/\1/p' <<<"$help")
	elif [[ $current == -* ]]; then
		words=$(sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p' <<<"$help")
	elif [[ $previous =~ ^--[a-z-]+$ ]]; then
		words=$(sed -n "s/^  \(-., \)\{0,1\}$previous \([a-z-]*|[a-z|-]*\).*/\2/p" <<<"$help")
	fi
	mapfile -t COMPREPLY < <(compgen -W "${words//|/ }" -- "$current")
}

complete -o default -F _symfold symfold
