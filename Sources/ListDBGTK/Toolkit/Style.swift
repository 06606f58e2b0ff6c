/// What the widgets here look like, in the colours of whichever theme is in use.
let standardStyle: String = """
  .error-bar { margin: 16px; padding: 6px 6px 6px 16px; border-radius: 10px; }
  .dragged-row { padding: 8px 14px; color: @theme_text_color; background: @theme_base_color; border: 1px solid @borders; }
  .listdb:drop(active) { box-shadow: none; }
  .drop-target:drop(active) { box-shadow: inset 0 0 0 2px @theme_selected_bg_color; border-radius: 6px; }
  .empty-view { margin: 24px; }

  .listdb > row { padding: 8px 14px; }
  .listdb > row.section-header { padding-top: 16px; padding-bottom: 6px; font-weight: bold; }
  .listdb > row.section-header:hover, .listdb > row.section-footer:hover { background: none; }
  .listdb .fold { min-height: 0; padding: 0; outline-offset: 3px; border: none; background: none; box-shadow: none; }
  .listdb > row.section-footer { font-size: smaller; color: alpha(currentColor, 0.6); }
  .listdb > row.drop-above { box-shadow: inset 0 2px @theme_selected_bg_color; }
  .listdb > row.drop-below { box-shadow: inset 0 -2px @theme_selected_bg_color; }
  .listdb > row.drop-onto { box-shadow: inset 0 0 0 2px @theme_selected_bg_color; }
  .listdb > row.drop-level {
    box-shadow: none; background-image: image(@theme_selected_bg_color); background-size: 100% 2px; background-repeat: no-repeat;
  }
  \(dropLevelStyle)
  .listdb .expander { min-width: 0; opacity: 0.55; }

  .cards .listdb { background: @theme_bg_color; }
  .cards .listdb > row { margin: 0 16px; }
  .cards .listdb > row.card { border: solid alpha(@borders, 0.7); border-width: 0 1px 1px; }
  .cards .listdb > row.card:not(:selected) { background: @theme_base_color; }
  .cards .listdb > row.card-top {
    margin-top: 4px; border-top-width: 1px; border-top-left-radius: 10px; border-top-right-radius: 10px;
  }
  .cards .listdb > row.card-bottom {
    margin-bottom: 6px; border-bottom-left-radius: 10px; border-bottom-right-radius: 10px;
  }
  """

private let dropLevelStyle: String = (0...Indentation.levels).map { level in
  let start: Int = Indentation.offset(at: level) + Indentation.width
  return ".listdb > row.drop-above.level-\(level) { background-position: \(start)px 0; }"
    + ".listdb > row.drop-below.level-\(level) { background-position: \(start)px 100%; }"
}.joined()
