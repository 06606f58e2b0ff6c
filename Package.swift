// swift-tools-version: 6.0
import PackageDescription

let package: Package = Package(
  name: "ListDB",
  platforms: [.macOS(.v14), .iOS(.v17), .tvOS(.v17)],
  products: [
    .library(name: "ListDB", targets: ["ListDB"]),
    .library(name: "ListDBTesting", targets: ["ListDBTesting"]),
    .executable(name: "listdb", targets: ["ListDBCommand"]),
  ],
  targets: [
    .systemLibrary(name: "CSQLite", providers: [.apt(["libsqlite3-dev"])]),
    .target(name: "CListDBSystem"),
    .target(name: "ListDBMigrations", path: "migrations", resources: [.embedInCode("0001_initial.sql")]),
    .target(name: "ListDB", dependencies: ["CSQLite", "CListDBSystem", "ListDBMigrations"]),
    .target(name: "ListDBTesting", dependencies: ["ListDB"]),
    .executableTarget(name: "ListDBCommand", dependencies: ["ListDB", "CListDBSystem"]),
    .executableTarget(name: "ListDBExamples", dependencies: ["ListDB", "ListDBTesting"]),
  ]
)

// The tests and benchmarks start, watch and kill processes in ways that only Linux has.
#if os(Linux)
  package.targets += [
    .executableTarget(name: "ListDBBenchmarks", dependencies: ["ListDB", "CSQLite", "CListDBSystem"]),
    .target(name: "TestSupport", dependencies: ["ListDB"], path: "Tests/TestSupport"),
    .target(name: "FaultyVFS", dependencies: ["CSQLite"], path: "Tests/FaultyVFS"),
    .executableTarget(
      name: "ListDBTestWorker", dependencies: ["TestSupport", "FaultyVFS"], path: "Tests/Worker"),
    .testTarget(name: "ListDBTests", dependencies: ["ListDBTesting", "TestSupport", "FaultyVFS"]),
  ]
#endif
