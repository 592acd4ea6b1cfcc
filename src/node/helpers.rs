//! The pure rules, exported one by one.

use napi_derive::napi;

use crate::{config, models, names, plan, text};

#[napi(object)]
pub struct WindowPlan {
    pub model: String,
    pub window_name: String,
}

#[napi(catch_unwind)]
pub fn shell_quote(text: String) -> String {
    text::shell_quote(&text)
}

#[napi(catch_unwind)]
pub fn normalize_models(models: Vec<String>) -> Vec<String> {
    models::normalize(&models)
}

#[napi(catch_unwind)]
pub fn find_duplicates(models: Vec<String>) -> Vec<String> {
    models::duplicates(&models)
}

#[napi(catch_unwind)]
pub fn sanitize_name(name: String) -> String {
    names::sanitize(&name)
}

#[napi(catch_unwind)]
pub fn create_window_base_name(model: String) -> String {
    plan::base_name(&model).to_string()
}

#[napi(catch_unwind)]
pub fn create_window_plans(models: Vec<String>) -> Vec<WindowPlan> {
    let names = plan::lane_names(&models);
    models
        .into_iter()
        .zip(names)
        .map(|(model, name)| WindowPlan { model, window_name: name.to_string() })
        .collect()
}

#[napi(catch_unwind)]
pub fn levenshtein(a: String, b: String) -> u32 {
    strsim::levenshtein(&a, &b) as u32
}

#[napi(catch_unwind)]
pub fn suggest_models(model: String, available: Vec<String>) -> Vec<String> {
    models::suggest(&model, &available)
}

#[napi(catch_unwind)]
pub fn format_invalid_model_error(invalid: Vec<String>, available: Vec<String>) -> String {
    models::describe_invalid(&invalid, &available)
}

/// For `scripts/install.js`, which has no packages to read JSONC with.
#[napi(catch_unwind)]
pub fn with_plugin(text: String, entry: String, is_wanted: bool) -> napi::Result<String> {
    config::with_plugin(&text, &entry, is_wanted).map_err(napi::Error::from_reason)
}
