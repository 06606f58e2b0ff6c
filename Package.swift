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
