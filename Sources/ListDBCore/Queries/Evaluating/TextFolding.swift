/// Text without its case and accents, the same in every locale.
///
/// The standard library knows cases, but cannot take an accent off a letter, and Foundation's folding would bring in
/// all of ICU. So the letters that Unicode composes with accents are listed here.
enum TextFolding {
  /// Appends the folded text, which is valid UTF-8 whatever `text` is.
  static func append(_ text: Bytes, to output: inout [UInt8]) {
    guard text.isASCII else {
      for scalar in String(decoding: text, as: UTF8.self).unicodeScalars { append(scalar, to: &output) }
      return
    }
    let start: Int = output.count
    output.append(contentsOf: text)
    output.withUnsafeMutableBufferPointer { bytes in
      for offset in start..<bytes.count { bytes[offset] = bytes[offset].lowerCased }
    }
  }

  static func fold(_ text: String) -> [UInt8] {
    var output: [UInt8] = []
    text.withBytes { append($0, to: &output) }
    return output
  }

  private static func append(_ scalar: Unicode.Scalar, to output: inout [UInt8]) {
    if scalar.isASCII { return output.append(UInt8(scalar.value).lowerCased) }
    guard scalar.properties.changesWhenCaseFolded, !isAccent(scalar) else { return appendPlain(scalar, to: &output) }
    for lower in scalar.properties.lowercaseMapping.unicodeScalars {
      // Going by way of capitals makes ß into ss, and ς into σ.
      let hasOtherSpelling: Bool = lower.properties.changesWhenCaseFolded && plainLetters[lower] == nil
      let spelling: String = hasOtherSpelling ? lower.properties.uppercaseMapping.lowercased() : String(lower)
      for part in spelling.unicodeScalars { appendPlain(part, to: &output) }
    }
  }

  private static func appendPlain(_ scalar: Unicode.Scalar, to output: inout [UInt8]) {
    guard !isAccent(scalar) else { return }
    guard (0xAC00...0xD7A3).contains(scalar.value) else {
      return UTF8.encode(plainLetters[scalar] ?? scalar) { output.append($0) }
    }
    // A Hangul syllable is its two or three letters, which is how some file systems spell it.
    let (start, final): (UInt32, UInt32) = (scalar.value - 0xAC00).quotientAndRemainder(dividingBy: 28)
    for letter in [0x1100 + start / 21, 0x1161 + start % 21, 0x11A7 + final].prefix(final == 0 ? 2 : 3) {
      UTF8.encode(Unicode.Scalar(letter) ?? scalar) { output.append($0) }
    }
  }

  /// Combining accents, Hebrew and Arabic vowel points, kana's voicing marks, and variation selectors. The marks of
  /// other scripts are letters in all but name.
  private static func isAccent(_ scalar: Unicode.Scalar) -> Bool {
    switch scalar.value {
    case 0x300...0x36F, 0x1AB0...0x1AFF, 0x1DC0...0x1DFF, 0x64B...0x65F, 0x3099, 0x309A, 0xFE00...0xFE0F: true
    case 0x591...0x5C7: scalar.properties.generalCategory == .nonspacingMark
    default: false
    }
  }

  private static let plainLetters: [Unicode.Scalar: Unicode.Scalar] = {
    var letters: [Unicode.Scalar: Unicode.Scalar] = [:]
    for family in families.unicodeScalars.split(whereSeparator: \.properties.isWhitespace) {
      for letter in family.dropFirst() { letters[letter] = family.first }
    }
    return letters
  }()

  /// Each word is a plain letter and its accented forms, by Unicode's canonical decompositions. Those with a stroke
  /// and the dotless i, which have none, are added.
  private static let families: String = """
    aàáâãäåāăąǎǟǡǻȁȃȧḁạảấầẩẫậắằẳẵặ bḃḅḇ cçćĉċčḉ dďḋḍḏḑḓđ eèéêëēĕėęěȅȇȩḕḗḙḛḝẹẻẽếềểễệ fḟ gĝğġģǧǵḡ hĥȟḣḥḧḩḫẖħ
    iìíîïĩīĭįǐȉȋḭḯỉịı jĵǰ kķǩḱḳḵ lĺļľḷḹḻḽł mḿṁṃ nñńņňǹṅṇṉṋ oòóôõöōŏőơǒǫǭȍȏȫȭȯȱṍṏṑṓọỏốồổỗộớờởỡợøǿ pṕṗ rŕŗřȑȓṙṛṝṟ
    sśŝşšșṡṣṥṧṩẛ tţťțṫṭṯṱẗŧ uùúûüũūŭůűųưǔǖǘǚǜȕȗṳṵṷṹṻụủứừửữự vṽṿ wŵẁẃẅẇẉẘ xẋẍ yýÿŷȳẏẙỳỵỷỹ zźżžẑẓẕ æǣǽ ʒǯ
    αάἀἁἂἃἄἅἆἇὰ\u{1F71}ᾀᾁᾂᾃᾄᾅᾆᾇᾰᾱᾲᾳᾴᾶᾷ εέἐἑἒἓἔἕὲ\u{1F73} ηήἠἡἢἣἤἥἦἧὴ\u{1F75}ᾐᾑᾒᾓᾔᾕᾖᾗῂῃῄῆῇ
    ιΐίϊἰἱἲἳἴἵἶἷὶ\u{1F77}ῐῑῒ\u{1FD3}ῖῗ\u{1FBE} οόὀὁὂὃὄὅὸ\u{1F79} ρῤῥ υΰϋύὐὑὒὓὔὕὖὗὺ\u{1F7B}ῠῡῢ\u{1FE3}ῦῧ
    ωώὠὡὢὣὤὥὦὧὼ\u{1F7D}ᾠᾡᾢᾣᾤᾥᾦᾧῲῳῴῶῷ ϒϓϔ аӑӓ гѓ еѐёӗ жӂӝ зӟ ийѝӣӥ кќ оӧ уўӯӱӳ чӵ ыӹ эӭ ії ѵѷ әӛ өӫ
    \u{627}\u{622}\u{623}\u{625} \u{648}\u{624} \u{64A}\u{626} \u{6C1}\u{6C2} \u{6D2}\u{6D3} \u{6D5}\u{6C0} うゔ
    かが きぎ くぐ けげ こご さざ しじ すず せぜ そぞ ただ ちぢ つづ てで とど はばぱ ひびぴ ふぶぷ へべぺ ほぼぽ
    ゝゞ ウヴ カガ キギ クグ ケゲ コゴ サザ シジ スズ セゼ ソゾ タダ チヂ ツヅ テデ トド ハバパ ヒビピ フブプ
    ヘベペ ホボポ ワヷ ヰヸ ヱヹ ヲヺ ヽヾ
    """
}
