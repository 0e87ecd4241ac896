"""Gradio's components in the colours of base.css, with fonts that Gradio itself serves."""

import gradio as gr


def theme() -> gr.themes.Base:
    base = gr.themes.Base(
        primary_hue="indigo",
        secondary_hue="indigo",
        neutral_hue="zinc",
        # Gradio's file for weight 600 lacks the Latin letters.
        font=[gr.themes.LocalFont("IBM Plex Sans", weights=(400, 700)), "system-ui", "sans-serif"],
        font_mono=["ui-monospace", "Consolas", "monospace"],
    )
    tokens = {
        "body_text_color": "text",
        "body_text_color_subdued": "muted",
        "background_fill_primary": "surface",
        "background_fill_secondary": "sunken",
        "block_background_fill": "surface",
        "block_border_color": "line",
        "block_info_text_color": "muted",
        "block_label_text_color": "muted",
        "block_title_text_color": "text",
        "border_color_primary": "line",
        "color_accent_soft": "accent-soft",
        "input_background_fill": "surface",
        "input_border_color": "edge",
        "input_border_color_focus": "accent",
        "input_placeholder_color": "muted",
        "checkbox_border_color": "edge",
        "checkbox_label_background_fill": "sunken",
        "checkbox_label_background_fill_hover": "accent-soft",
        "checkbox_label_background_fill_selected": "accent-soft",
        "button_secondary_background_fill": "surface",
        "button_secondary_background_fill_hover": "sunken",
        "button_secondary_border_color": "edge",
        "button_secondary_text_color": "text",
        "link_text_color": "accent",
    }
    return base.set(
        **{name + mode: f"var(--sd-{token})" for name, token in tokens.items() for mode in ("", "_dark")},
        body_background_fill="#faf9f7",
        body_background_fill_dark="#141418",
        color_accent="var(--sd-accent)",
        button_primary_background_fill="#4f46c8",
        button_primary_background_fill_dark="#5b52d9",
        button_primary_background_fill_hover="#4038ad",
        button_primary_background_fill_hover_dark="#4f46c8",
        button_border_width="1px",
        button_border_width_dark="1px",
        button_large_text_size="15px",
        button_large_radius="8px",
        button_medium_radius="8px",
        block_radius="12px",
        block_title_text_weight="600",
        input_border_width="1px",
        input_radius="8px",
    )
