// Each is a folder here. The guards read this list too, for the `names.rs` in each folder.
agents! {
    claude
    codex
    gemini
    qwen
    copilot
    kimi
    opencode
    cursor
    qoder
    qoder_cn
    lingma
}
