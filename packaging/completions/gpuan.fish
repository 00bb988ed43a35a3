# Completion of gpuan for fish. `gpuan complete` knows the commands, options and reports.

function __gpuan_complete
    set -l words (commandline -opc)
    set -l word (commandline -ct)
    set -l plain (string unescape -- $word)
    set -l program (string replace -r '^~' $HOME -- $words[1])
    set -l lines ($program complete $words[2..] "$plain" 2>/dev/null)
    set -q lines[1]; or return
    set -l head (string split \t -- $lines[1])
    set -l rest (string sub -s (math (string length -- "$head[2]") + 1) -- "$word")

    switch $head[1]
        case words
            string join \n -- "$head[2]"$lines[2..]
        case files
            string join \n -- "$head[2]"(__fish_complete_path "$rest")
        case folders
            string join \n -- "$head[2]"(__fish_complete_directories "$rest")
        case program
            set -e words[1..(math $head[2] + 1)]
            complete -C (string join ' ' -- (string escape -- $words) "$word")
    end
end

complete -c gpuan -f -a '(__gpuan_complete)'
