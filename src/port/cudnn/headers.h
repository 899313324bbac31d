// The graph library's headers as ported code sees them, and NVIDIA's, which they replace.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "base/files.h"

namespace crosswarp {

/// Each header's text by its name within crosswarp/, such as "cudnn_frontend.h".
const std::map<std::string, std::string>& cudnn_headers();

/// The files of a folder that builds take both for an installed cuDNN and for a checkout of its
/// frontend, by their paths within it. Its lib/ is left to be filled with links.
std::map<std::string, std::string> stand_in_cudnn();

/// Whether `file` is one of the headers in a copy of cuDNN or of its frontend.
bool is_copy_of_cudnn(const fs::path& file);

/// Of a path into a checkout of the frontend, the part from the checkout's folder on, as in
/// "cudnn-frontend/include". Empty for any other path.
std::string_view from_frontend_folder(std::string_view path);

/// The end of a header's path that data/headers.tsv knows, if the header is one of cuDNN's.
std::string_view cudnn_header_name(std::string_view path);

}  // namespace crosswarp
