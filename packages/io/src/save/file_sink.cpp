// The first rank makes the files under hidden names, all write their parts into them, and the first
// renames them.
#include <unistd.h>

#include <deque>
#include <filesystem>
#include <set>

#include "formats/hdf5.hpp"
#include "formats/headers.hpp"
#include "formats/index.hpp"
#include "save/sink.hpp"

namespace ostraka::detail {
namespace {

std::int64_t bytes_of(const PlannedTensor& tensor) {
  return tensor.sharding.elements() * tensor.type.bytes;
}

class FileSink final : public Sink {
 public:
  explicit FileSink(const SavePlan& plan) : plan_(plan), places_(plan.tensors.size()) {}

  std::vector<std::string> create() override {
    if (plan_.format == Format::npy) create_npy();
    if (plan_.format == Format::safetensors) create_safetensors(plan_.path, 0, places_.size());
    if (plan_.format == Format::index) create_indexed_files();
    if (plan_.format == Format::hdf5) create_hdf5();
    std::vector<std::string> told;
    for (const Place& place : places_) {
      told.push_back(staged_[place.file].path());
      told.push_back(std::to_string(place.offset));
    }
    return told;
  }

  void join(std::vector<std::string> told) override { told_ = std::move(told); }

  void write(std::size_t tensor, const Part& part) override {
    const std::string& path = told_[2 * tensor];
    const std::int64_t start = std::stoll(told_[2 * tensor + 1]);
    if (open_ && open_->path() != path) finish();
    if (!open_) open_.emplace(path, OutputFile::Mode::join, plan_.path);
    const Sharding whole = uncut(part.sharding.global_shape());
    for (const Overlap& overlap : overlaps(whole, part)) {
      for_each_span(whole, overlap, part, [&](auto offset, auto bytes, auto* data) {
        open_->write_at(start + offset, bytes, data);
      });
    }
  }

  void finish() override {
    if (open_) open_->sync_and_close();
    open_.reset();
  }

  /// An index comes last, and until then nothing names the new files.
  void commit() override {
    for (StagedFile& file : staged_) file.commit_and_sync();
  }

  void clean_up() override {
    for (const std::string& path : replaced_) ::unlink(path.c_str());
  }

 private:
  void create_file(const std::string& path, const std::string& header, std::int64_t data_bytes) {
    // An index names the files beside it, so it would be wrong wherever a link leads.
    const auto link =
        plan_.format == Format::index ? StagedFile::Link::replace : StagedFile::Link::follow;
    StagedFile& file = staged_.emplace_back(path, link);
    if (std::ssize(header) > max_header_bytes) file.fail("its header would be over 100 MB");
    file.reserve(std::ssize(header) + data_bytes);
    file.write(header.data(), header.size());
    file.sync_and_close();
  }

  void create_npy() {
    const PlannedTensor& tensor = plan_.tensors.front();
    const std::string header =
        npy_header(tensor.type, tensor.sharding.global_shape(), tensor.column_major);
    places_.front().offset = std::ssize(header);
    create_file(plan_.path, header, bytes_of(tensor));
  }

  /// Of the tensors from `first` to before `last`.
  void create_safetensors(const std::string& path, std::size_t first, std::size_t last) {
    std::vector<StoredTensor> entries(last - first);
    std::int64_t bytes = 0;
    for (std::size_t i = first; i < last; ++i) {
      const PlannedTensor& tensor = plan_.tensors[i];
      entries[i - first] = {{tensor.name, tensor.sharding.global_shape(), tensor.type}};
      entries[i - first].encoding = tensor.encoding;
      bytes += entries[i - first].bytes = bytes_of(tensor);
    }
    const std::string header = lay_out_safetensors(entries, plan_.options.metadata);
    for (std::size_t i = first; i < last; ++i) {
      places_[i] = {static_cast<int>(staged_.size()), entries[i - first].offset};
    }
    create_file(path, header, bytes);
  }

  void create_hdf5() {
    StagedFile& file = staged_.emplace_back(plan_.path);
    const auto offsets = lay_out_hdf5(file, plan_.tensors, plan_.options.metadata);
    for (std::size_t i = 0; i < offsets.size(); ++i) places_[i].offset = offsets[i];
    file.sync_and_close();
  }

  void create_indexed_files() {
    std::vector<std::size_t> bounds;
    std::int64_t total = 0, filled = 0;
    for (std::size_t i = 0; i < places_.size(); ++i) {
      const std::int64_t bytes = bytes_of(plan_.tensors[i]);
      if (i == 0 || filled + bytes > plan_.options.max_file_bytes) {
        bounds.push_back(i);
        filled = 0;
      }
      filled += bytes;
      total += bytes;
    }
    const std::vector<std::string> names = unused_shard_names(static_cast<int>(bounds.size()));
    bounds.push_back(places_.size());

    WeightMap weights;
    for (std::size_t k = 0; k < names.size(); ++k) {
      create_safetensors(beside_index(names[k]), bounds[k], bounds[k + 1]);
      for (auto i = bounds[k]; i < bounds[k + 1]; ++i) weights[plan_.tensors[i].name] = names[k];
    }
    create_file(plan_.path, index_text(weights, total), 0);
    find_replaced_shards();
    for (const std::string& name : names) replaced_.erase(beside_index(name));
  }

  std::string beside_index(const std::string& name) const {
    return std::filesystem::path(plan_.path).replace_filename(name);
  }

  std::string stem() const {
    const std::string name = std::filesystem::path(plan_.path).filename();
    return name.substr(0, name.size() - index_ending.size());
  }

  /// The files of an earlier save have to outlast this one, should it fail.
  std::vector<std::string> unused_shard_names(int count) const {
    std::vector<std::string> names;
    for (int variant = 0; std::ssize(names) < count;) {
      names.push_back(shard_name(stem(), static_cast<int>(names.size()), count, variant));
      std::error_code error;
      if (exists(std::filesystem::symlink_status(beside_index(names.back()), error))) {
        names.clear();
        ++variant;
      }
    }
    return names;
  }

  /// Those that the index being replaced lists, and that are named after it.
  void find_replaced_shards() {
    std::error_code error;
    if (std::filesystem::is_symlink(plan_.path, error)) return;  // That index outlives its link.
    try {
      for (const auto& [tensor, name] : read_index(InputFile(plan_.path))) {
        if (!stem().empty() && is_shard_name(name, stem())) replaced_.insert(beside_index(name));
      }
    } catch (const IoError&) {
      replaced_.clear();  // Without a readable index, nothing is known to belong to it.
    }
  }

  const SavePlan& plan_;
  std::vector<std::string> told_;  ///< The path and the offset of each tensor in turn.
  std::optional<OutputFile> open_;

  // On the first rank.
  std::vector<Place> places_;
  std::deque<StagedFile> staged_;
  std::set<std::string> replaced_;
};

}  // namespace

std::unique_ptr<Sink> make_file_sink(const SavePlan& plan) {
  return std::make_unique<FileSink>(plan);
}

}  // namespace ostraka::detail
