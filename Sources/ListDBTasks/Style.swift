/// In the colours of the theme, so that it suits a dark one too.
let style: String = """
  headerbar { background: @theme_bg_color; border-color: alpha(@borders, 0.6); }
  headerbar entry { border-color: transparent; border-radius: 8px; background: alpha(@theme_fg_color, 0.08); }

  .places { min-width: 200px; border-right: 1px solid alpha(@borders, 0.6); }
  .places listview { background: none; padding: 8px; }
  .places listview > row { padding: 0; margin: 1px 0; border-radius: 7px; }
  .places .drop-target { padding: 8px 10px; }
  .places listview > row:selected { color: @theme_fg_color; background: alpha(@theme_fg_color, 0.11); }
  .places listview > row.section-header { padding: 16px 10px 4px; font-size: smaller; color: alpha(@theme_fg_color, 0.55); }
  .places image { color: @theme_selected_bg_color; }
  .places entry { margin: 8px; padding: 0 10px; border-color: transparent; background: none; }

  .heading { margin: 18px 26px 10px; min-height: 36px; font-size: 20pt; font-weight: 800; }
  .heading entry { padding: 0; border: none; background: none; }
  .new-task { margin: 0 26px 8px; padding: 2px 12px; border-radius: 8px; }
  .waiting-count { margin: 6px 26px 10px; font-size: smaller; }
  .conflict { margin: 6px 26px; padding: 6px 6px 6px 12px; border-radius: 8px; background: alpha(@warning_color, 0.15); }

  .tasks listview { padding: 0 16px 12px; }
  .tasks listview > row { padding: 7px 10px; border-radius: 7px; }
  .tasks listview > row:selected { color: @theme_text_color; background: alpha(@theme_selected_bg_color, 0.15); }
  .tasks listview > row.section-header { padding: 10px 12px 4px; color: @theme_selected_bg_color; }
  .tasks button { color: inherit; }
  .tasks listview > row.drop-above, .tasks listview > row.drop-below { border-radius: 0; }
  checkbutton { padding: 0; }
  check { min-width: 16px; min-height: 16px; border-radius: 50%; }
  .due { padding: 1px 9px; border-radius: 99px; font-size: smaller; background: alpha(currentColor, 0.08); }
  .progress { font-size: smaller; color: alpha(@theme_text_color, 0.55); }
  .tags { font-size: smaller; color: @theme_selected_bg_color; }
  .due.pressing { color: @error_color; }
  .done .text { text-decoration-line: line-through; }
  .done .text, .done .tags, .done .due { color: alpha(@theme_text_color, 0.45); }
  """
