# The end of the completion script. Each tool's function comes from its --help-as zsh.
if ((CURRENT == 2)); then
    compadd collect fold render gate env
elif (($+functions[_flamepipe_$words[2]])); then
    shift words
    ((CURRENT--))
    _flamepipe_$words[1]
fi
