"""to_gguf.py NAME FILE: downloads a SmolLM2 model from the model hub, and writes it as llama.cpp reads it."""

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes
import numpy
from huggingface_hub import hf_hub_download
from safetensors import safe_open


def add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer, config, tokenizer, chat_template):
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(chat_template)


def add_weights(writer, config, path):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with safe_open(path, "numpy") as weights:
        for name in weights.keys():
            tensor = weights.get_tensor(name).view(ml_dtypes.bfloat16).astype(numpy.float32)
            if "q_proj" in name or "k_proj" in name:
                # llama.cpp rotates neighbouring rows of a head; the original rotates its two halves.
                tensor = tensor.reshape(-1, 2, head_size // 2, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            kind = gguf.GGMLQuantizationType.Q8_0 if tensor.ndim == 2 else gguf.GGMLQuantizationType.F32
            writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quantize(tensor, kind), raw_dtype=kind)


def main(name, output):
    def load(file):
        return json.loads(Path(hf_hub_download(name, file)).read_text())

    config = load("config.json")
    writer = gguf.GGUFWriter(f"{output}.new", "llama")
    add_shape(writer, config)
    add_tokenizer(writer, config, load("tokenizer.json"), load("tokenizer_config.json")["chat_template"])
    add_weights(writer, config, hf_hub_download(name, "model.safetensors"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    Path(f"{output}.new").rename(output)


main(*sys.argv[1:])
