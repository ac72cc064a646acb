"""Reference purifiers, by name: the function in this package, and what it does."""

PURIFIERS = {
    "lowpass": ("lowpass:purify", "Resample to 8 kHz and back"),
    "quantise": ("quantise:purify", "Round the samples to 8 bits"),
    "codec": ("codec:purify", "Encode as Opus at 16 kbit/s and decode"),
    "denoise": ("denoise:purify", "Remove noise by spectral gating"),
    "mel": ("mel:purify", "Resynthesise from 80 mel bands by Griffin-Lim"),
    "bridge": (
        "bridge:purify",
        "Restore with a learned diffusion bridge; bridge=FOLDER is your own training",
    ),
}
