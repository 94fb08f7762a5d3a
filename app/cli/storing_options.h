#pragma once

#include "exports/saved_image.h"
#include "settings/field.h"

namespace jostle {

/// Returns the flags that say how adversarial images are written.
inline Fields storingFields(ExportOptions& options) {
    return {field(options.sourceSize,
                  {.flag = "size", .help = "The size of a written image.", .choices = {"model", "source"}}),
            field(options.jpegQuality,
                  {.flag = "quality", .help = "The quality of a JPEG.", .minimum = 1, .maximum = 100})};
}

} // namespace jostle
