# The end of the completion script. Each tool's function comes from its --help-as bash.
_flamepipe() {
    case $COMP_CWORD:${COMP_WORDS[1]} in
    1:*) mapfile -t COMPREPLY < <(compgen -W 'collect fold render gate env' -- "$2") ;;
    *:collect | *:fold | *:render) "_flamepipe_${COMP_WORDS[1]}" "$@" ;;
    esac
}
complete -o default -F _flamepipe flamepipe
