/// The SQL of each format version, in order: element 0 makes format 1.
///
/// A new file is listed here and in `Package.swift`. A released file is never edited.
package let migrationScripts: [String] = [
  PackageResources._001_initial_sql,
  PackageResources._002_queries_and_ids_sql,
].map { String(decoding: $0, as: UTF8.self) }
