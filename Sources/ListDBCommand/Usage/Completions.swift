import ListDB
import ListDBCommandLine

let completionsCommand: Command = .init(
  name: "completions", usage: "bash|zsh|fish", summary: "Print completions for a shell", arity: 1...1,
  examples: ["listdb completions bash > ~/.local/share/bash-completion/completions/listdb"]
) { call in
  try call.console.line(Completions.script(for: call.positionals[0]))
}

/// Completion scripts. Each asks `listdb lists --names` for list names, and treats them as data, never as code.
enum Completions {
  static func script(for shell: String) throws -> String {
    switch shell {
    case "bash": return bash
    case "zsh": return zsh
    case "fish": return fish
    default: throw UsageError("the shell must be bash, zsh or fish, not \(quoted(shell))")
    }
  }

  private static var program: Program { .listdb }

  private static var everyOption: [Option] { program.options + program.commands.flatMap(\.options) }

  private static var groups: [String] { unique(program.commands.filter { $0.words.count == 2 }.map { $0.words[0] }) }

  private static func unique(_ words: [String]) -> [String] {
    words.enumerated().filter { words.firstIndex(of: $1) == $0 }.map(\.1)
  }

  private static func flags(_ options: [Option]) -> [String] { unique(options.map { "--\($0.name)" }) }

  private static func next(after group: String?) -> String {
    unique(program.words(after: group)).joined(separator: " ")
  }

  /// What bash and zsh share: from the words before the cursor, it sets `offer` (fixed words), or `lists` to 1.
  private static var analysis: String {
    let choices: [String] = unique(
      everyOption.filter { !$0.choices.isEmpty }.map {
        "    --\($0.name)) offer='\($0.choices.joined(separator: " "))' ;;"
      })
    let commands: [String] = program.commands.map {
      "      '\($0.names.joined(separator: "'|'"))') options='\(flags($0.options).joined(separator: " "))' lists=\($0.takesList ? 1 : 0) ;;"
    }
    return """
        local word name='' pending='' options='' offer='' lists=0 arguments=0
        local -a store=()
        for word in "${before[@]}"; do
          if [[ -n $pending ]]; then
            [[ $word == '=' ]] && continue
            [[ $pending == --db ]] && store=(--db "${word/#\\~/$HOME}")
            pending=''
            continue
          fi
          case $word in
            \(flags(everyOption.filter { $0.value != nil }).joined(separator: "|"))) pending=$word ;;
            --db=*) store=("$word") ;;
            -*) ;;
            *) case $name in ''|\(groups.joined(separator: "|"))) name=${name:+$name }$word ;; *) arguments=1 ;; esac ;;
          esac
        done
        case $pending in
      \(choices.joined(separator: "\n"))
          --into|--in) lists=1 ;;
          '')
            case $name in
            ''|help) offer='\(next(after: nil))' ;;
      \(groups.map { "      \($0)) offer='\(next(after: $0))' ;;" }.joined(separator: "\n"))
      \(commands.joined(separator: "\n"))
            esac
            [[ $arguments == 1 ]] && lists=0
            [[ $current == -* ]] && offer="$options \(flags(program.options).joined(separator: " "))" lists=0 ;;
        esac
      """
  }

  private static var bash: String {
    """
    _listdb() {
      local current=${COMP_WORDS[COMP_CWORD]}
      local -a before=("${COMP_WORDS[@]:1:COMP_CWORD-1}")
    \(analysis)
      COMPREPLY=($(compgen -W "$offer" -- "$current"))
      if [[ $lists == 1 ]]; then
        while IFS= read -r word; do
          printf -v word %q "$word"
          [[ $word == "$current"* ]] && COMPREPLY+=("$word")
        done < <(command listdb "${store[@]}" lists --names 2>/dev/null)
      fi
      return 0
    }
    complete -o default -F _listdb listdb
    """
  }

  private static var zsh: String {
    """
    #compdef listdb
    _listdb() {
      local current=${words[CURRENT]}
      local -a before=("${(@Q)words[2,CURRENT-1]}")
    \(analysis)
      if [[ $lists == 1 ]]; then
        compadd -- ${(f)"$(command listdb "${store[@]}" lists --names 2>/dev/null)"}
      elif [[ -n $offer ]]; then
        compadd -- ${=offer}
      else
        _files
      fi
    }
    if [[ $funcstack[1] == _listdb ]]; then _listdb "$@"; else compdef _listdb listdb; fi
    """
  }

  private static var fish: String {
    func literal(_ text: String) -> String {
      "'" + text.replacing("\\", with: "\\\\").replacing("'", with: "\\'") + "'"
    }
    func entry(_ option: Option) -> String {
      let value: String =
        option.choices.isEmpty
        ? (option.value == nil ? "" : " -r") : " -x -a \(literal(option.choices.joined(separator: " ")))"
      return "-l \(option.name)\(value) -d \(literal(option.help))"
    }
    var lines: [String] = [
      """
      function __listdb_words
        set -l skip 0
        for word in (commandline -opc)[2..-1]
          if test $skip = 1
            set skip 0
          else if contains -- $word \(flags(everyOption.filter { $0.value != nil }).joined(separator: " "))
            set skip 1
          else if not string match -q -- '-*' $word
            printf '%s\\n' $word
          end
        end
      end
      function __listdb_at
        set -l words (__listdb_words)
        test "$words" = "$argv"
      end
      function __listdb_in
        set -l words (__listdb_words)
        set words $words[1..(count $argv)]
        test "$words" = "$argv"
      end
      function __listdb_lists
        set -l words (commandline -opc)
        set -l store (string match -- '--db=*' $words)
        if set -l at (contains -i -- --db $words)
          set store --db $words[(math $at + 1)]
        end
        command listdb $store lists --names 2>/dev/null
      end
      """
    ]
    lines += program.options.map { "complete -c listdb \(entry($0))" }
    lines += groups.map { "complete -c listdb -f -n __listdb_at -a \($0)" }
    for command in program.commands {
      let parent: String = command.words.dropLast().joined()
      for name in command.names {
        let word: Substring = name.split(separator: " ").last ?? ""
        lines.append("complete -c listdb -f -n '__listdb_at \(parent)' -a \(word) -d \(literal(command.summary))")
        lines += command.options.map { "complete -c listdb -n '__listdb_in \(name)' \(entry($0))" }
        if command.takesList { lines.append("complete -c listdb -f -n '__listdb_at \(name)' -a '(__listdb_lists)'") }
      }
    }
    return lines.joined(separator: "\n")
  }
}
