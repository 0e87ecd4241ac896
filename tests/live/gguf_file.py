"""Converts SmolLM2 from the Hub's files into the one file that llama.cpp reads."""

import json

from sarcdemo.files import replacing

BLOCK_PARTS = {
    "input_layernorm": "attn_norm",
    "self_attn.q_proj": "attn_q",
    "self_attn.k_proj": "attn_k",
    "self_attn.v_proj": "attn_v",
    "self_attn.o_proj": "attn_output",
    "post_attention_layernorm": "ffn_norm",
    "mlp.gate_proj": "ffn_gate",
    "mlp.up_proj": "ffn_up",
    "mlp.down_proj": "ffn_down",
}


def convert(folder, target):
    import gguf

    config, tokenizer, settings = (
        json.loads((folder / f"{name}.json").read_bytes()) for name in ("config", "tokenizer", "tokenizer_config")
    )
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with replacing(target) as draft:
        writer = gguf.GGUFWriter(draft, "llama")
        for key, value in _metadata(config, tokenizer, settings, head_size).items():
            add = {bool: writer.add_bool, int: writer.add_uint32, float: writer.add_float32, str: writer.add_string}
            add.get(type(value), writer.add_array)(key, value)
        for name, weight in _tensors(folder, config["num_hidden_layers"], head_size):
            writer.add_tensor(name, weight)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


def _metadata(config, tokenizer, settings, head_size):
    normal, control = 1, 3
    ids = tokenizer["model"]["vocab"]
    controls = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.__getitem__)
    return {
        "llama.block_count": config["num_hidden_layers"],
        "llama.context_length": config["max_position_embeddings"],
        "llama.embedding_length": config["hidden_size"],
        "llama.feed_forward_length": config["intermediate_size"],
        "llama.attention.head_count": config["num_attention_heads"],
        "llama.attention.head_count_kv": config["num_key_value_heads"],
        "llama.attention.layer_norm_rms_epsilon": config["rms_norm_eps"],
        "llama.rope.dimension_count": head_size,
        "llama.rope.freq_base": float(config["rope_theta"]),
        "tokenizer.chat_template": settings["chat_template"],
        "tokenizer.ggml.model": "gpt2",
        "tokenizer.ggml.pre": "smollm",
        "tokenizer.ggml.tokens": tokens,
        "tokenizer.ggml.token_type": [control if token in controls else normal for token in tokens],
        "tokenizer.ggml.merges": [
            pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]
        ],
        "tokenizer.ggml.bos_token_id": config["bos_token_id"],
        "tokenizer.ggml.eos_token_id": config["eos_token_id"],
        "tokenizer.ggml.add_bos_token": False,
    }


def _tensors(folder, blocks, head_size):
    import torch
    from safetensors import safe_open

    names = {"model.embed_tokens": "token_embd", "model.norm": "output_norm"}
    for block in range(blocks):
        names |= {f"model.layers.{block}.{theirs}": f"blk.{block}.{ours}" for theirs, ours in BLOCK_PARTS.items()}
    # transformers rotates dimension i of a head with i + half; llama.cpp rotates neighbours.
    paired = torch.arange(head_size).view(2, -1).T.flatten()
    with safe_open(folder / "model.safetensors", "pt") as weights:
        for source, name in names.items():
            weight = weights.get_tensor(f"{source}.weight")
            if name.endswith(("attn_q", "attn_k")):
                weight = weight.unflatten(0, (-1, head_size))[:, paired].flatten(0, 1)
            yield f"{name}.weight", (weight.float() if name.endswith("norm") else weight.half()).numpy()
