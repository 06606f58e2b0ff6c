/// What Unicode says of letters, and the standard library does not. Foundation's answers would bring in all of ICU, and
/// differ from one system to the next, while every process has to keep a stored query in the same order.
enum Letters {
  /// The small letters of the Latin, Greek and Cyrillic scripts that differ in more than an accent, in the order of the Default
  /// Unicode Collation Element Table (13.0).
  static let alphabet: [Unicode.Scalar] = """
    aᴀⱥᶏꞻᴁᴂɐɑᶐɒbʙƀᴃᵬꞗᶀɓƃꞵcᴄȼꞓꞔƈɕꜿdᴅᴆꟈᵭᶁɖɗᶑƌȡꝱẟeᴇɇᶒⱸǝⱻəᶕɛᶓɘɚɜᶔᴈɝɞʚɤfꜰꞙᵮᶂƒgɡɢǥᶃɠʛᵷꝿɣƣhʜƕꞕɦⱨⱶꜧɧiıɪᴉɨᵻᶖꞽɩᵼjȷ
    ᴊɉʝɟʄkᴋᶄƙⱪꝁꝃꝅʞlʟꝇᴌꝉƚⱡɫɬᶅɭꞎȴꝲɮꞁƛʎmᴍᵯᶆɱꝳnɴᴎᵰɲƞꞑᶇɳȵꝴŋoᴏᴑɶᴔᴓɔᴐᴒᶗꝍᴖᴗⱺɵꝋɷꞷȣᴕpᴘᵽꝑᵱᶈƥꝓꝕɸⱷqꞯꝗꝙʠɋĸrʀꝛᴙɍᵲɹᴚɺᶉɻⱹ
    ɼɽɾᵳɿʁꝵꝶꝝsꜱꟊᵴᶊʂȿẜẝʃᶋƪʅᶘʆtᴛŧⱦᵵƫƭʈȶꝷʇuᴜᴝᴞᵫʉꞹᵾᶙꞿɥʮʯɯᴟɰʊᵿvᴠꝟᶌʋⱱⱴỽʌwᴡꟃⱳʍxᶍyʏɏƴỿȝzᴢƶᵶᶎȥʐʑɀⱬꝣʒᴣƹᶚƺʓþꝥꝧƿꝩꝫꝭꝯ
    ꝸƻꜫꜭꜯƨƽƅʔɂꜣꞌꞏʕᴤᴥꜥʡʢʖǀǁǂǃʗʘʬʭαβγᴦδεϝͷϛζͱηθιϳκλᴧμνξοπᴨϻϟϙρᴩϼσͼͻͽτυφχψᴪωϡͳϸаәӕбвгғӻҕӷдԁꚁђꙣԃҙеєжԫꚅҗзꙁԅԑꙃ
    ѕꙅӡꚉԇꚃиҋіꙇйјꙉкқӄҡҟҝԟԛлᴫӆԯԓԡљꙥԉԕмӎꙧнԩӊңӈԣҥњԋоөпԥҧҁрҏԗсԍҫтꚍԏҭꚋћуүұꙋѹфхӽӿҳһԧꚕѡѿꙍѽѻцꙡꚏҵꚑчԭꚓҷӌҹꚇҽҿџшꚗщꙏъꙑ
    ыьҍѣꙓэюꙕꙗяԙѥѧꙙѫꙛѩꙝѭѯѱѳѵꙟҩԝӏ
    """.unicodeScalars.filter { !$0.properties.isWhitespace }

  /// What each letter is without its accent or ligature, and each sign as a keyboard has it.
  static let plainForms: [Unicode.Scalar: [Unicode.Scalar]] = {
    var forms: [Unicode.Scalar: [Unicode.Scalar]] = [:]
    for family in families.unicodeScalars.split(whereSeparator: { $0 == " " || $0 == "\n" }) {
      let parts: [Substring.UnicodeScalarView] = family.split(separator: ":")
      for variant in parts[1] { forms[variant] = Array(parts[0]) }
    }
    for (value, plain) in zip((0xFF66 as UInt32)..., halfWidthKana.unicodeScalars) {
      forms[Unicode.Scalar(value) ?? plain] = [plain]
    }
    return forms
  }()

  /// Letters of their own in the alphabet, which people type without their mark all the same.
  static let looseForms: [Unicode.Scalar: Unicode.Scalar] = ["й": "и", "ı": "i"]

  /// The keys that type each Hangul letter: the initial consonants from U+1100 on, the vowels from U+1161 and the final
  /// consonants from U+11A8, and the same as they stand alone.
  static let hangulKeys: [UInt32: [Unicode.Scalar]] = {
    let compounds: String = "ㅘㅗㅏ ㅙㅗㅐ ㅚㅗㅣ ㅝㅜㅓ ㅞㅜㅔ ㅟㅜㅣ ㅢㅡㅣ ㄳㄱㅅ ㄵㄴㅈ ㄶㄴㅎ ㄺㄹㄱ ㄻㄹㅁ ㄼㄹㅂ ㄽㄹㅅ ㄾㄹㅌ ㄿㄹㅍ ㅀㄹㅎ ㅄㅂㅅ"
    let runs: [(start: UInt32, letters: String)] = [
      (0x1100, "ㄱㄲㄴㄷㄸㄹㅁㅂㅃㅅㅆㅇㅈㅉㅊㅋㅌㅍㅎ"), (0x1161, "ㅏㅐㅑㅒㅓㅔㅕㅖㅗㅘㅙㅚㅛㅜㅝㅞㅟㅠㅡㅢㅣ"),
      (0x11A8, "ㄱㄲㄳㄴㄵㄶㄷㄹㄺㄻㄼㄽㄾㄿㅀㅁㅂㅄㅅㅆㅇㅈㅊㅋㅌㅍㅎ"),
    ]
    var keys: [UInt32: [Unicode.Scalar]] = [:]
    for compound in compounds.unicodeScalars.split(separator: " ").map(Array.init) {
      keys[compound[0].value] = Array(compound[1...])
    }
    for (start, letters) in runs {
      for (value, letter) in zip(start..., letters.unicodeScalars) { keys[value] = keys[letter.value] ?? [letter] }
    }
    return keys
  }()

  /// What U+FF66 and those after it are at full width.
  private static let halfWidthKana: String = "ヲァィゥェォャュョッーアイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワン"

  /// Each word is plain letters, a colon, and the characters that stand for them. Those of the alphabet go by the same table.
  private static let families: String = """
    a:ªàáâãäåāăąǎǟǡǻȁȃȧḁạảấầẩẫậắằẳẵặꞛ aa:ꜳ ae:æǣǽ ao:ꜵ au:ꜷ av:ꜹꜻ ay:ꜽ b:ḃḅḇ c:çćĉċčḉ d:ðďđḋḍḏḑḓꝺ db:ȸ dz:ǆǳʣ dʑ:ʥ
    dʒ:ʤ e:èéêëēĕėęěȅȇȩḕḗḙḛḝẹẻẽếềểễệ f:ḟꝼ fŋ:ʩ g:ĝğġģǧǵᵹḡꞡ h:ĥħȟḣḥḧḩḫẖ i:ìíîïĩīĭįǐȉȋḭḯỉị ij:ĳ j:ĵǰ k:ķǩḱḳḵꞣ
    l:ĺļľŀłḷḹḻḽ lj:ǉ ll:ỻ ls:ʪ lz:ʫ m:ḿṁṃ n:ñńņňǹṅṇṉṋꞥ nj:ǌ o:ºòóôõöøōŏőơǒǫǭǿȍȏȫȭȯȱṍṏṑṓọỏốồổỗộớờởỡợꞝ oe:œ oo:ꝏ p:ṕṗ
    qp:ȹ r:ŕŗřȑȓṙṛṝṟꞃꞧ s:śŝşšſșṡṣṥṧṩẛꞅꞩ ss:ß t:ţťțṫṭṯṱẗꞇ tɕ:ʨ th:ᵺ ts:ƾʦ tʃ:ʧ tz:ꜩ u:ùúûüũūŭůűųưǔǖǘǚǜȕȗṳṵṷṹṻụủứừửữựꞟ
    v:ṽṿ vy:ꝡ w:ŵẁẃẅẇẉẘ x:ẋẍ y:ýÿŷȳẏẙỳỵỷỹ z:źżžẑẓẕ zw:ƍ ʒ:ǯ α:άἀἁἂἃἄἅἆἇὰ\u{1F71}ᾀᾁᾂᾃᾄᾅᾆᾇᾰᾱᾲᾳᾴᾶᾷ β:ϐ
    ε:έϵἐἑἒἓἔἕὲ\u{1F73} η:ήἠἡἢἣἤἥἦἧὴ\u{1F75}ᾐᾑᾒᾓᾔᾕᾖᾗῂῃῄῆῇ θ:ϑ ι:ΐίϊἰἱἲἳἴἵἶἷὶ\u{1F77}\u{1FBE}ῐῑῒ\u{1FD3}ῖῗ κ:ϰ και:ϗ
    μ:µ ο:όὀὁὂὃὄὅὸ\u{1F79} π:ϖ ρ:ϱῤῥ σ:ςϲ υ:ΰϋύὐὑὒὓὔὕὖὗὺ\u{1F7B}ῠῡῢ\u{1FE3}ῦῧ φ:ϕ ω:ώὠὡὢὣὤὥὦὧὼ\u{1F7D}ᾠᾡᾢᾣᾤᾥᾦᾧῲῳῴῶῷ
    а:ӑӓ ә:ӛ г:ѓґ е:ѐёӗ ж:ӂӝ з:ӟ и:ѝӣӥ і:ї к:ќ о:ӧꙩꙫꙭꙮꚙꚛ ө:ӫ у:ўӯӱӳ ч:ӵ ы:ӹ э:ӭ ѵ:ѷ
    υ:ϒϓϔ \u{627}:\u{622}\u{623}\u{625} \u{648}:\u{624} \u{64A}:\u{626} \u{6C1}:\u{6C2} \u{6D2}:\u{6D3} \u{6D5}:\u{6C0}
    う:ゔ か:が き:ぎ く:ぐ け:げ こ:ご さ:ざ し:じ す:ず せ:ぜ そ:ぞ た:だ ち:ぢ つ:づ て:で と:ど は:ばぱ ひ:びぴ ふ:ぶぷ へ:べぺ
    ほ:ぼぽ ゝ:ゞ ウ:ヴ カ:ガ キ:ギ ク:グ ケ:ゲ コ:ゴ サ:ザ シ:ジ ス:ズ セ:ゼ ソ:ゾ タ:ダ チ:ヂ ツ:ヅ テ:デ ト:ド ハ:バパ ヒ:ビピ
    フ:ブプ ヘ:ベペ ホ:ボポ ワ:ヷ ヰ:ヸ ヱ:ヹ ヲ:ヺ ヽ:ヾ ':‘’‚‛ʼ′ ":“”„‟″ -:‐‑‒–—―− ...:…
    """
}
