#include "formats/architectures/config_keys.h"

#include "formats/consumption.h"
#include "formats/readers.h"
#include "formats/tracked_json.h"

namespace jostle::architectures {
namespace {

/// The keys that `noteHubConfig` reads for either library.
constexpr std::string_view classKeys = "id2label label2id label_descriptions label_names labels problem_type";

/// Early files have the image's settings at the top.
constexpr std::string_view timmKeys =
    "architecture crop_mode crop_pct global_pool input_size interpolation mean "
    "model_args num_classes num_features pretrained_cfg std";

/// The keys that each architecture of Transformers reads, and then those that its tensors' shapes repeat or
/// that only its other heads use.
std::string_view keysOfArchitecture(const std::string& modelType) {
    if (modelType == "resnet")
        return "downsample_in_bottleneck downsample_in_first_stage hidden_act "
               "depths embedding_size hidden_sizes layer_type out_features out_indices stage_names";
    if (modelType == "convnext")
        return "hidden_act layer_norm_eps "
               "depths drop_path_rate hidden_sizes layer_scale_init_value num_stages out_features "
               "out_indices "
               "patch_size stage_names";
    if (modelType == "vit")
        return "hidden_act hidden_dropout_prob layer_norm_eps num_attention_heads "
               "encoder_stride hidden_size intermediate_size num_hidden_layers patch_size pooler_* qkv_bias";
    return "hidden_act layer_norm_eps output_stride tf_padding "
           "depth_divisible_by depth_multiplier expand_ratio finegrained_output first_layer_is_expansion "
           "min_depth "
           "semantic_loss_ignore_index";
}

/// Any config of Transformers may have these. Most concern loading, or the generation of text.
constexpr std::string_view transformersKeys =
    "_* *_token_id *_penalty *beam* *ngram_size add_cross_attention architectures attn_implementation "
    "bad_words_ids "
    "*suppress_tokens chunk_size_feed_forward do_pooling do_sample dtype early_stopping finetuning_task "
    "gradient_checkpointing image_size initializer_range is_decoder is_encoder_decoder max_length min_length "
    "model_type num_channels num_labels num_return_sequences output_attentions output_hidden_states "
    "output_scores "
    "prefix remove_invalid_values return_dict* task_specific_params temperature tf_legacy_loss tie_* "
    "tokenizer_class "
    "top_k top_p torch_dtype torchscript transformers_version typical_p use_bfloat16 use_cache";

/// Notes the kinds of dropout that the config asks for, and that the architectures here don't apply.
void noteSkippedDropout(const formats::Json& settings, ModelFile& model) {
    for (const auto& item : settings.items())
        if (formats::isListed(item.key(), "attention_probs_dropout_prob classifier_dropout_prob drop_*") &&
            item.value().is_number() && item.value() > 0)
            model.training.skippedLayers.push_back(item.key());
}

} // namespace

void consumeConfig(const formats::Json& config, ModelFile& model) {
    formats::TrackedJson keys(config);
    if (!keys["pruned_heads"].empty())
        refuse("Its config.json has pruned_heads, which are not supported.");
    noteSkippedDropout(config, model);
    noteSkippedDropout(keys["model_args"], model);
    const std::string_view own =
        config.contains("architecture") ? timmKeys : keysOfArchitecture(keys.text("model_type"));
    const std::string known = fmt::format("{} {} {} attention_probs_dropout_prob classifier_dropout_prob",
                                          own, classKeys, transformersKeys);
    formats::warnOfUnreadKeys(keys.leftOver(known), "config.json", model);
}

} // namespace jostle::architectures
