// The library's handles and errors, the C++ way.
#ifndef HANDLE_HPP
#define HANDLE_HPP

#include <recsys/recsys.h>

#include <stdexcept>

inline void check(recsys_status status)
{
    if (status != RECSYS_OK)
        throw std::runtime_error(recsys_last_error());
}

// Owns a handle, and converts to it.
template <class T, void (*Free)(T *)> struct Handle {
    T *pointer = nullptr;
    Handle() = default;
    Handle(const Handle &) = delete;
    // Calls a function whose last argument receives the handle.
    template <class Function, class... Arguments> explicit Handle(Function make, const Arguments &...arguments)
    {
        check(make(arguments..., &pointer));
    }
    ~Handle()
    {
        Free(pointer);
    }
    operator T *() const
    {
        return pointer;
    }
};
using Options = Handle<recsys_options, recsys_options_free>;
using Urm = Handle<recsys_urm, recsys_urm_free>;
using Catalogue = Handle<recsys_catalogue, recsys_catalogue_free>;
using Model = Handle<recsys_model, recsys_model_free>;
using Predictor = Handle<recsys_predictor, recsys_predictor_free>;
using Filter = Handle<recsys_filter, recsys_filter_free>;
using Evaluation = Handle<recsys_evaluation, recsys_evaluation_free>;
using Query = Handle<recsys_query, recsys_query_free>;

inline Options options(const char *text)
{
    return Options(recsys_options_parse, text);
}

#endif
