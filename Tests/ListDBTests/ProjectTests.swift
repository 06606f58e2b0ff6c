import Foundation
import ListDB
import Testing

@testable import ListDBTestHarness

/// What the docs, the examples and the help promise, and what the docs of each release did.
struct ProjectTests {
  let sandbox = try! Sandbox()

  /// The folders with each release's samples. They are laid out as the project is, whose own folder is "".
  static let releases = ["Tests/Fixtures/samples-1.1.0/"]

  /// What a release's sample printed, and what it prints now. The changelog has the upgrade step for each.
  static let changes = [
    #"{"text":"by train","depth":1}"#: #"{"text":"by train"}"#, #""Price":"1,5""#: #""Price":1.5"#,
    #""Price":"-2""#: #""Price":-2"#,
    #"Emma,"1,5""#: "Emma,1.5", #"Price: "1,5""#: "Price: 1.5", #"Price: "-2""#: "Price: -2",
  ]

  static let pagesWithSessions =
    ([""] + releases).flatMap { folder in
      ["README.md", "docs/cli.md", "docs/files.md", "docs/queries.md", "docs/undo.md", "docs/scripting.md"].map {
        folder + $0
      }
    } + ["docs/references.md", "docs/outlines.md", "docs/devices.md"]

  /// The fenced blocks of a language in a Markdown file.
  func blocks(_ language: String, in file: String) throws -> [String] {
    let parts = try String(contentsOfFile: "\(projectRoot)/\(file)", encoding: .utf8).components(separatedBy: "```")
    return parts.filter { $0.hasPrefix(language + "\n") }.map { String($0.dropFirst(language.count + 1)) }
  }

  func example(_ arguments: String...) throws -> String {
    try Child([binaries + "/ListDBExamples"] + arguments, in: sandbox).finish().checked(#_sourceLocation)
  }

  @Test(arguments: pagesWithSessions) func terminalSessionsPrintWhatTheyShow(file: String) throws {
    func steady(_ text: String) -> String {
      text.replacing(/\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3}|pid \d+|\b[0-9a-z]{18}\b|\b[0-9a-f]{12}\b/, with: "…")
    }
    let steps = try blocks("console", in: file).flatMap {
      ("\n" + $0.dropLast()).components(separatedBy: "\n$ ").dropFirst()
    }
    #expect(steps.count > 3)
    for step in steps {
      let lines = Self.changes.reduce(step) { $0.replacing($1.key, with: $1.value) }.components(separatedBy: "\n")
      #expect(
        try steady(sandbox.shell("exec 2>&1; set +e; \(lines[0])\ntrue"))
          == steady(lines.dropFirst().map { $0 + "\n" }.joined()), "\(lines[0])")
    }
  }

  @Test(arguments: [""] + releases) func thePythonSamplePrintsWhatItShows(folder: String) throws {
    try sandbox.write("sample.py", blocks("python", in: folder + "docs/scripting.md")[0].utf8)
    #expect(try sandbox.shell("python3 sample.py") == blocks("text", in: folder + "docs/scripting.md")[0])
  }

  @Test func theQueueRecipeOutlivesAKilledWorker() throws {
    try sandbox.write("worker.sh", blocks("sh", in: "Tests/Fixtures/samples-1.1.0/docs/scripting.md")[0].utf8)
    // It kills its worker the first time that it meets "crash", and for good at "stop".
    try sandbox.write(
      "convert",
      """
      #!/bin/sh
      if [ $1 = stop ] || { [ $1 = crash ] && mkdir crashed 2>/dev/null; }; then kill -9 $PPID; exit; fi
      [ $1 != bad ] && echo $1
      """.utf8)
    let output = try sandbox.shell(
      """
      chmod +x convert; listdb add jobs/waiting one crash bad two >/dev/null
      sh worker.sh a || listdb get jobs/worker-a 0
      sh worker.sh a &
      until [ $(listdb count jobs) = 1 ]; do sleep 0.05; done
      listdb add jobs/waiting stop >/dev/null; wait $! || true
      listdb get jobs/failed 0
      """)
    #expect(output == "one\ncrash\ntwo\ncrash\nbad\n")
  }

  /// The examples in the library's doc comments, and the samples of each release that are not whole programs, each as
  /// the body of a function. `scripts/check-apple` has those that import SwiftUI or UIKit.
  func fragments() throws -> String {
    let text = try sandbox.shell(
      #"grep -rh --include='*.swift' --exclude-dir=ListDBUI '^ *///' "$1"/Sources | sed 's|^ */// \?||'"#,
      projectRoot)
    var examples = text.components(separatedBy: "```").filter { $0.hasPrefix("swift\n") }.map {
      String($0.dropFirst(6))
    }
    #expect(examples.count > 20)
    // It needs a display to run, so it is only built.
    examples += try blocks("swift", in: "docs/gtk.md").filter { $0.hasPrefix("import ") }.map {
      $0.replacing(/import \w+\n/, with: "")
    }
    for release in Self.releases {
      let pages = try FileManager.default.subpathsOfDirectory(atPath: "\(projectRoot)/\(release)")
      // One that begins with a dot is a line of a package's manifest.
      let released = try pages.filter { $0.hasSuffix(".md") }.flatMap { try blocks("swift", in: release + $0) }
        .filter { !$0.hasPrefix("import ") && !$0.hasPrefix(".") }
      #expect(released.count > 40)
      examples += released.map { $0.replacing("#expect(", with: "assert(") }
    }
    let functions = Set(examples).sorted().enumerated().map {
      "func example\($0)() \($1.contains("await") ? "async " : "")throws {\n\($1)}"
    }
    return """
      import Foundation
      import ListDB
      import ListDBGTK
      import ListDBTesting
      @MainActor final class Context {
        struct Track: ListItem { let id: String; var title: String }
        typealias Message = Track
        typealias Row = Track
        typealias Todo = Track
        let (store, queue, todos) = (ListStore.inMemory(), ListAdapter<Track>(), ListAdapter<Track>())
        let (server, phone) = (ListStore.inMemory(), ListStore.inMemory())
        let view = StrictListView<Track>()
        let (owner, seen, track) = (NSObject(), 1, Track(id: "t", title: ""))
        let (screen, path) = (NSObject(), "todos.db")
        var savedCursor = Cursor(revision: 0)
        var (data, source, destination) = (ListData<Track>(), RowPath(section: 0, row: 0), RowPath(section: 0, row: 1))
      \(functions.joined(separator: "\n"))
      }
      """
  }

  /// The app uses the README's own dependency line, beside a package with target names that GRDB and others have.
  @Test func swiftSamplesBuildInAnotherPackage() throws {
    let readme = try blocks("swift", in: "README.md")
    let dependency = try #require(readme.joined().firstMatch(of: /\.package\(.*\)/)?.0)
    let sample = try #require(readme.first { $0.hasPrefix("import ListDB") })
    // Each whole program on a page goes with the text block of the same number.
    var programs = [
      (
        name: "small", source: sample.replacing("import ListDB", with: "import ListDBAdapters"),
        output: try blocks("text", in: "README.md")[0]
      )
    ]
    for folder in [""] + Self.releases {
      let pages = ["README", "docs/library", "docs/queries", "docs/store", "docs/undo", "docs/recipes"]
      for page in pages + (folder.isEmpty ? ["docs/models", "docs/references", "docs/outlines", "docs/devices"] : []) {
        let file = folder + page + ".md"
        let (sources, outputs) = try (
          blocks("swift", in: file).filter { $0.hasPrefix("import ") }, blocks("text", in: file)
        )
        try #require(!sources.isEmpty && sources.count == outputs.count, "\(file)")
        let prefix = folder.isEmpty ? "" : "v" + folder.filter(\.isNumber)
        let name = prefix + page.split(separator: "/").last!.lowercased()
        programs += sources.indices.map { (name + String($0), sources[$0], outputs[$0]) }.filter { _, source, output in
          !programs.contains { $0.source == source && $0.output == output }
        }
      }
    }
    // The tutorial's blocks are one program, but for its screen, which `scripts/check-apple` has.
    let tutorial = try ["swift", "text"].map {
      try blocks($0, in: "docs/tutorial.md").filter { !$0.hasPrefix("import SwiftUI") }.joined()
    }
    programs.append(("tutorial", tutorial[0], tutorial[1]))
    for program in programs { try sandbox.write(program.name + ".swift", program.source.utf8) }
    try sandbox.write("examples.swift", fragments().utf8)
    try sandbox.write(
      "app.swift",
      """
      // swift-tools-version: 6.0
      import PackageDescription
      let package = Package(
        name: "App", dependencies: [\(dependency), .package(path: "../Other")],
        targets: [
          .executableTarget(name: "readme0", dependencies: ["ListDB", "Other"]),
          .executableTarget(name: "library0", dependencies: ["ListDB"] + ["ListDBTesting", "ListDBGTK"].map { .product(name: $0, package: "ListDB") }),
          .executableTarget(name: "small", dependencies: [.product(name: "ListDBAdapters", package: "ListDB")]),
        ] + \(programs.dropFirst(3).map(\.name)).map { .executableTarget(name: $0, dependencies: ["ListDB"]) })
      """.utf8)
    try sandbox.write(
      "other.swift",
      """
      // swift-tools-version: 6.0
      import PackageDescription
      let names = ["CSQLite", "TestSupport"]
      let package = Package(
        name: "Other", products: [.library(name: "Other", targets: names)], targets: names.map { .target(name: $0) })
      """.utf8)
    let output = try sandbox.shell(
      """
      mkdir -p ListDB App/Sources/library0 Other/Sources/{CSQLite,TestSupport}
      cp -r "$1"/{Package.swift,Sources,Tests,Benchmarks,migrations} ListDB
      (cd ListDB; git init -qb main; git add .; git -c user.name=test -c user.email=test@example.invalid commit -qm release)
      mv other.swift Other/Package.swift; touch Other/Sources/{CSQLite,TestSupport}/empty.swift
      cd App; mv ../app.swift Package.swift; mv ../examples.swift Sources/library0
      for name in $2; do mkdir -p Sources/$name; mv ../$name.swift Sources/$name/main.swift; done
      swift build -debug-info-format none >build.log 2>&1 || { cat build.log >&2; exit 1; }
      grep -E '/main.swift:.* warning: ' build.log || true
      echo 'import ListDB; let same = "a" == 5' >mixed.swift
      swiftc -typecheck -I .build/debug/Modules $(find .build/checkouts .build/debug/ -name module.modulemap -path '*ListDBS[Qy]*' -printf '-Xcc -fmodule-map-file=%p ') mixed.swift 2>&1 | grep -c "cannot be applied\\|cannot convert" | sed 's/^[1-9].*/refused/'
      for name in $2; do .build/debug/$name wallet.db; rm -f *.db*; done
      for name in readme0 small; do nm .build/debug/$name | grep -q MarkdownImport && echo "$name reads Markdown" || true; done
      for name in readme0 library0; do ldd .build/debug/$name | grep -q libgtk && echo "$name links GTK" || true; done
      """, projectRoot, programs.map(\.name).joined(separator: " "), timeout: 600)
    #expect(output == "refused\n" + programs.map(\.output).joined() + "readme0 reads Markdown\nlibrary0 links GTK\n")
  }

  @Test func theWalletKeepsItsRowsOnASecondLaunch() throws {
    #expect(
      try example("wallet", sandbox.db).hasPrefix(
        "pockets: inserted [1], removed []\ncards: inserted [1], removed []\ncards: open Visa\n"))
    #expect(
      try example("wallet", sandbox.db).hasSuffix(
        #"[["pockets", "pockets-1", "pockets-2", "cards", "cards-1", "cards-2"]]"# + "\n"))
  }

  @Test func thePodcastRunsAsThreeProcesses() throws {
    let children = try ["widget", "daemon", "app"].map {
      try Child([binaries + "/ListDBExamples", "podcast-" + $0, sandbox.db], in: sandbox)
    }
    let outputs = try children.map { try $0.finish().checked(#_sourceLocation) }
    #expect(outputs[0].hasSuffix("all played\n") && outputs[1] == "downloaded Pilot\ndownloaded Tides\n")
    #expect(
      outputs[2] == """
        downloaded: ["tides", "pilot", "pilot"] ["Pilot 100% ★0", "Tides 100% ★5", "Comets 0% ★0"]
        undo Promote: ["pilot", "tides", "pilot"] ["Pilot 100% ★0", "Tides 100% ★0", "Comets 0% ★0"]
        redo Promote: ["tides", "pilot", "pilot"] ["Pilot 100% ★0", "Tides 100% ★5", "Comets 0% ★0"]

        """)
    #expect(
      try !String(contentsOfFile: projectRoot + "/Sources/ListDBExamples/Podcast.swift", encoding: .utf8).contains(
        "JSON"))
  }

  @Test func theOtherExamplesRun() throws {
    #expect(
      try example("search")
        == #"Ad [["people", "Ada", "payments", "1", "2"]]\#nGr [["people", "Grace"]]\#nZz [["nothing"]]\#n"#)
    #expect(
      try example("companies")
        == #"inserted [1], removed []\#ninserted [2], removed []\#n[["Acme", "Oslo", "Pune"], ["Initech"]]\#n"#)
    #expect(
      try example("cards") == #"redraw [[0, 0], [1, 0]]\#n[["train", "taxi"], ["bus"]] ["top", "bottom", "single"]\#n"#)
  }

  @Test func everyCommandHasHelpWhoseExamplesWork() throws {
    let names = try sandbox.listdb("--help").split(separator: "\n").compactMap {
      $0.firstMatch(of: /^ {2}([a-z][a-z-]+( [a-z]+)?) {2}/)?.1
    }
    #expect(names.count > 30 && names.contains("search-index remove"))
    let reference = try String(contentsOfFile: projectRoot + "/docs/cli.md", encoding: .utf8)
    for name in names {
      #expect(reference.contains("`\(name)"), "\(name) is not in docs/cli.md")
      let examples = try sandbox.shell("listdb $1 --help", String(name)).split(separator: "\n").drop {
        $0 != "Examples:"
      }.filter { $0.hasPrefix("  ") }
      #expect(!examples.isEmpty)
      // These wait for a person, or need what a test machine may lack.
      for line in examples where !["watch", "tail", "manual", "completions"].contains(name) && !line.contains("jq") {
        try sandbox.shell(
          """
          export LISTDB_PATH=$(mktemp -d)/a.db EDITOR=true; printf 'isbn,title\\n1,Emma\\n' > books.csv
          echo '[{"op":"insert","target":"todo/work","items":[{"value":1},{"value":2},{"id":"'$2'","value":{}},{"id":"charts","parent":"'$2'","value":{}}]},{"op":"addSlice","target":"todo@top","start":0,"end":1}]' | listdb apply
          listdb query add done --from todo --where 'done = true'
          case $1 in *'reference remove'*) listdb reference add todo blocker --to todo; esac
          eval "$1"
          """, String(line), name == "add" ? "other" : "report")
      }
    }
  }
}
