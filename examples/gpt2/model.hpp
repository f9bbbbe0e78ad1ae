// GPT-2 as a graph, with the names and shapes of Hugging Face's files.
#pragma once

#include <cmath>
#include <map>
#include <ostraka/ostraka.hpp>
#include <string>
#include <vector>

namespace gpt2 {

using ostraka::Value;

/// Tensor parallelism along `tp`. Fully sharded, every weight is also cut along `dp`.
inline std::vector<ostraka::NamedSharding> placements(bool fully_sharded) {
  const std::string also = fully_sharded ? ",dp:S(0)" : "";
  return {{"*.c_attn.weight", "tp:SS(1,3)" + also},  // queries, keys and values, each by heads
          {"*.c_attn.bias", "tp:SS(0,3)" + also},
          {"*.c_fc.weight", "tp:S(1)" + also},
          {"*.c_fc.bias", "tp:S(0)" + also},
          {"*{c_proj,wte}.weight", "tp:S(0)" + also},
          {"*", "tp:R" + also}};
}

class Model {
 public:
  /// `tensors` lists a model's file. Only those that are used become parameters.
  Model(const std::vector<ostraka::TensorInfo>& tensors, int heads) : heads_(heads) {
    for (const ostraka::TensorInfo& tensor : tensors)
      stored_[tensor.name.substr(tensor.name.starts_with("transformer.") ? 12 : 0)] = tensor;
  }

  /// From (batch, time) tokens to (batch, time, width).
  Value features(const Value& tokens) {
    const std::int64_t time = tokens.extent(1);
    const Value sees = tril(graph.ones({time, time}, ostraka::element_type_of<bool>));
    Value x =
        index_select(weight("wte.weight"), 0, tokens) + slice(weight("wpe.weight"), 0, 0, time);
    for (int layer = 0; stored_.contains("h." + std::to_string(layer) + ".ln_1.weight"); ++layer) {
      const std::string block = "h." + std::to_string(layer);
      x += attention(normalize(x, block + ".ln_1"), block + ".attn", sees);
      const Value hidden = gelu(linear(normalize(x, block + ".ln_2"), block + ".mlp.c_fc"), "tanh");
      x += linear(hidden, block + ".mlp.c_proj");
    }
    return normalize(x, "ln_f");
  }

  Value logits(const Value& features) {
    return einsum("btd,vd->btv", features, weight("wte.weight"));
  }

  /// Makes the graph one step of AdamW on the input "text", which has a token more than is read.
  void record_training(std::int64_t batch, std::int64_t time, double rate) {
    const Value text = graph.input<std::int64_t>("text", {batch, time + 1});
    const Value scores = logits(features(slice(text, 1, 0, time)));
    const Value loss = cross_entropy(flatten(scores, 0, 1), flatten(slice(text, 1, 1, time + 1)));
    graph.output("loss", loss);
    const std::vector<Value> trained = graph.parameters();
    const Value steps = graph.parameter<std::int64_t>("steps", {});
    graph.adamw(trained, gradients(loss, trained), steps + 1, {.lr = rate});
    graph.update(steps, steps + 1);
  }

  /// The program's weights, under the file's names.
  std::vector<ostraka::NamedTensor> weights_of(const ostraka::Program& program) const {
    std::vector<ostraka::NamedTensor> all;
    for (const auto& [name, value] : weights_) all.emplace_back(name, program[name]);
    return all;
  }

  ostraka::Graph graph;

 private:
  Value weight(const std::string& name) {
    if (!stored_.contains(name))
      throw ostraka::Error("the model has no " + name + ", so it is no GPT-2");
    const ostraka::TensorInfo& tensor = stored_[name];
    Value& value = weights_[tensor.name];
    return value ? value : value = graph.parameter<float>(tensor.name, tensor.shape);
  }

  Value normalize(const Value& x, const std::string& name) {
    return layer_norm(x, weight(name + ".weight"), weight(name + ".bias"), 1e-5);
  }

  Value linear(const Value& x, const std::string& name) {
    const Value product = einsum("bti,io->bto", x, weight(name + ".weight"));
    return product + weight(name + ".bias");
  }

  Value attention(const Value& x, const std::string& name, const Value& sees) {
    const std::int64_t width = x.extent(2), of_head = width / heads_;
    std::vector<Value> qkv = split(linear(x, name + ".c_attn"), width, 2);
    for (Value& part : qkv) part = reshape(part, {x.extent(0), x.extent(1), heads_, of_head});
    const Value scores = einsum("bthd,bshd->bhts", qkv[0] / std::sqrt(of_head), qkv[1]);
    const Value mixed =
        einsum("bhts,bshd->bthd", softmax(where(sees, scores, -INFINITY), 3), qkv[2]);
    return linear(flatten(mixed, 2), name + ".c_proj");
  }

  int heads_;
  std::map<std::string, ostraka::TensorInfo> stored_;  ///< By the name without its prefix.
  std::map<std::string, Value> weights_;
};

}  // namespace gpt2
