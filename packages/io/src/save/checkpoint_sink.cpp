// Each rank appends its pieces to a new file of its own. Renaming the manifest then makes those the
// checkpoint, and only after that do the old ones go.
#include <unistd.h>

#include <filesystem>
#include <ostraka/comm/detail/context.hpp>
#include <ostraka/io/detail/staged_file.hpp>
#include <ostraka/sharding/detail/arithmetic.hpp>
#include <random>

#include "formats/checksums.hpp"
#include "formats/headers.hpp"
#include "formats/manifest.hpp"
#include "save/checkpoint_folder.hpp"
#include "save/sink.hpp"

namespace ostraka::detail {
namespace {

class CheckpointSink final : public Sink {
 public:
  explicit CheckpointSink(const SavePlan& plan) : plan_(plan) {}

  void claim() override { replaced_ = folder_.emplace(plan_.path).claim(plan_.settings()); }

  std::vector<std::string> create() override {
    std::random_device random;
    save_ = std::uint64_t{random()} << 32U | random();
    std::vector<Sharding> origins;
    for (const PlannedTensor& tensor : plan_.tensors) origins.push_back(tensor.origin);
    const std::string text = manifest_text(make_catalogue(), origins);

    manifest_.emplace(in_folder(manifest_name), folder_->staging() / "manifest", plan_.path);
    if (std::ssize(text) > max_header_bytes) {
      manifest_->fail("it would be over 100 MB; save the tensors to several folders");
    }
    manifest_->write(text.data(), text.size());
    std::vector<std::string> told = std::move(replaced_);
    told.push_back(std::filesystem::path(manifest_->path()).lexically_relative(plan_.path));
    told.push_back(std::to_string(save_));
    return told;
  }

  void join(std::vector<std::string> told) override {
    save_ = std::stoull(told.back());
    told.pop_back();
    // If ranks saw different folders, the checkpoint would be whole on none of them.
    OutputFile(in_folder(told.back()), OutputFile::Mode::join, plan_.path).close();
    told.pop_back();
    replaced_ = std::move(told);

    for (const Layout& layout : plan_.layouts) {
      const int piece = layout.ranks.position(plan_.group.context.rank());
      if (piece >= 0) table_end_ += piece_bytes(layout.sharding, piece, layout.type);
    }
    if (table_end_ == 0) return;
    const std::string path = in_folder(data_file_name(save_, plan_.group.position()));
    data_.emplace(path, OutputFile::Mode::create, path);
    data_->reserve(table_end_ + checksum_bytes(table_end_));
    sums_.emplace(seed_of(plan_.group.position()));
  }

  void write(std::size_t, const Part& part) override {
    constexpr std::int64_t request = 4 << 20;  // It is still in the cache when it is summed.
    constexpr std::size_t table_request = 1 << 20;
    const std::int64_t total = part.bytes();
    for (std::int64_t done = 0; done < total; done += request) {
      const std::int64_t bytes = std::min(request, total - done);
      data_->write_at(data_end_, bytes, part.data + done);
      sums_->add(part.data + done, bytes);
      data_end_ += bytes;
      if (sums_->table.size() >= table_request) write_table();
    }
  }

  void finish() override {
    if (data_) {
      sums_->finish();
      write_table();
      data_->sync_and_close();
    }
    if (manifest_) manifest_->sync_and_close();
  }

  void keep() override {
    if (data_) data_->keep();
  }

  void commit() override {
    if (!manifest_) return;
    sync_folder_of(manifest_->target());
    manifest_->commit_and_sync();
  }

  void clean_up() override {
    const int writers = plan_.group.ranks.size();
    for (int i = plan_.group.position(); i < std::ssize(replaced_); i += writers) {
      ::unlink(in_folder(replaced_[i]).c_str());
    }
  }

 private:
  std::string in_folder(const std::string& name) const {
    return plan_.path + (plan_.path.ends_with('/') ? "" : "/") + name;
  }

  std::uint32_t seed_of(int writer) const {
    return static_cast<std::uint32_t>(hash_in(save_, writer));
  }

  void write_table() {
    data_->write_at(table_end_, std::ssize(sums_->table), sums_->table.data());
    table_end_ += std::ssize(sums_->table);
    sums_->table.clear();
  }

  Catalogue make_catalogue() const {
    Catalogue catalogue{.metadata = plan_.options.metadata};
    std::vector<int> file_of_writer(plan_.group.ranks.size(), -1);
    for (const Layout& layout : plan_.layouts) {
      const PlannedTensor& planned = plan_.tensors[catalogue.tensors.size()];
      StoredTensor& tensor = catalogue.tensors.emplace_back();
      tensor = {{planned.name, layout.sharding.global_shape(), layout.type}};
      tensor.column_major = layout.column_major;
      tensor.encoding = planned.encoding;
      tensor.cuts = layout.sharding;
      tensor.places.resize(layout.ranks.size());
      for (int piece = 0; piece < layout.ranks.size(); ++piece) {
        const std::int64_t bytes = piece_bytes(layout.sharding, piece, layout.type);
        if (bytes == 0) continue;
        const int writer = plan_.group.ranks.position(layout.ranks[piece]);
        int& file = file_of_writer[writer];
        if (file < 0) {
          file = static_cast<int>(catalogue.files.size());
          catalogue.files.push_back({data_file_name(save_, writer), 0, seed_of(writer)});
        }
        catalogue.files[file].bytes += bytes;
        tensor.places[piece].file = file;
      }
    }
    return catalogue;
  }

  const SavePlan& plan_;
  std::uint64_t save_ = 0;  ///< Tells this save's files from those of any other.
  std::vector<std::string> replaced_;
  std::optional<CheckpointFolder> folder_;  ///< On the first rank, like the manifest.
  std::optional<StagedFile> manifest_;
  std::optional<OutputFile> data_;  ///< Unless this rank has nothing to write.
  std::optional<BlockSums> sums_;
  std::int64_t data_end_ = 0;
  std::int64_t table_end_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_checkpoint_sink(const SavePlan& plan) {
  return std::make_unique<CheckpointSink>(plan);
}

}  // namespace ostraka::detail
